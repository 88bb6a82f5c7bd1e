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

void remove_dust(Context& context, Image<float>& image, const Plan& plan) {
  Quantiser quantiser;
  const ops::Plane clean = prepare(CpuEngine(context, image.shape()), image, plan, quantiser).clean;
  for (Index i = 0; i < image.size(); ++i) {
    if (clean[i] != quantiser(image[i])) image[i] = quantiser.origin + static_cast<float>(clean[i]) / quantiser.gain;
  }
}

std::vector<Model> fit_heights(Context& context, ImageView<const float> image, const std::vector<Model>& models) {
  const auto on = [&](const auto& engine) {
    return fit_with<Freedom::height>(engine, Image<float>::copy_of(image).data(), models);
  };
  return dispatch(
      context, {.cpu_seconds = 5e-5 * static_cast<double>(models.size()), .input = image.memory},
      [&] { return on(ReferenceEngine{context, image.shape}); }, [&] { return on(CpuEngine(context, image.shape)); },
      [&](auto& gpu) { return gpu::fit_heights(gpu, image, models); });
}

}  // namespace biokern::gel
