#include "gel/cpu/engine.hpp"

#include "gel/best.hpp"
#include "gel/cpu/row_steps.hpp"

namespace biokern::gel {

ops::Plane CpuEngine::quantise(ImageView<const float> image, const Plan& plan, Quantiser& quantiser) const {
  const auto row = [&](Index y) { return std::span(image.row(y), shape.x); };
  std::vector<Span> spans(shape.y);
  ops::cpu::for_rows(context, shape, [&](Range rows) {
    for (Index y = rows.begin; y < rows.end; ++y) spans[y] = cpu::span_of(row(y));
  });
  quantiser = quantiser_for(
      context, plan, {std::ranges::min(spans, {}, &Span::low).low, std::ranges::max(spans, {}, &Span::high).high},
      image);
  ops::Plane raw(context, shape);
  ops::cpu::for_rows(context, shape, [&](Range rows) {
    for (Index y = rows.begin; y < rows.end; ++y) cpu::quantise(row(y), quantiser, raw.row(y));
  });
  return raw;
}

Detection cpu::detect_best(Context& context, ImageView<const float> image, const Plan& plan) {
  return best_with(CpuEngine(context, image.shape), image, plan);
}

}  // namespace biokern::gel
