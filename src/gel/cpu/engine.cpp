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

std::vector<std::pair<Index, float>> find_dust(Context& context, ImageView<const float> image, const Plan& plan) {
  Quantiser quantiser;
  const ops::Plane clean = prepare(CpuEngine(context, image.shape), image, plan, quantiser).clean;
  std::vector<std::pair<Index, float>> dust;
  const Index width = image.shape.x;
  std::vector<Level> raw(width);
  for (Index y = 0; y < image.shape.y; ++y) {
    cpu::quantise(std::span(image.row(y), width), quantiser, raw.data());
    if (std::equal(raw.begin(), raw.end(), clean.row(y))) continue;
    for (Index x = 0; x < width; ++x) {
      if (clean(x, y) != raw[x])
        dust.emplace_back(y * width + x, quantiser.origin + static_cast<float>(clean(x, y)) / quantiser.gain);
    }
  }
  return dust;
}

std::vector<Model> fit_heights(Context& context, const Image<float>& image, const std::vector<Model>& models) {
  const auto on = [&](const auto& engine) {
    return fit_with<Freedom::height>(engine, image.data(), engine.upload(models), Neighbours(models));
  };
  return dispatch(
      context, {.cpu_seconds = 5e-5 * static_cast<double>(models.size()), .input = Memory::host},
      [&] { return on(ReferenceEngine{context, image.shape()}); },
      [&] { return on(CpuEngine(context, image.shape())); },
      [&](auto& gpu) { return gpu::fit_heights(gpu, image, models); });
}

}  // namespace biokern::gel
