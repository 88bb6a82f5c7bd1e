#include "gel/inputs.hpp"

#include "core/parallel.hpp"
#include "gel/cpu/row_steps.hpp"
#include "ops/scale_space.hpp"

namespace biokern::gel {

Image<float> optical_densities(Context& context, ImageView<const float> image, float white) {
#ifdef BIOKERN_WITH_CUDA
  if (image.memory == Memory::device) return optical_densities_cuda(gpu_of(context), image, white);
#endif
  require_finite(image, "the image");
  Image<float> densities(context, image.shape);
  parallel_for(context, image.shape.y, 64, [&](Range rows) {
    for (Index y = rows.begin; y < rows.end; ++y) {
      for (Index x = 0; x < image.shape.x; ++x) densities(x, y) = optical_density(image(x, y), white);
    }
  });
  return densities;
}

Image<float> staged(Context& context, const Image<float>& stored, float sign, Memory memory) {
  Image<float> image(context, stored.shape(), memory);
#ifdef BIOKERN_WITH_CUDA
  if (memory == Memory::device) {
    stage_cuda(gpu_of(context), stored, sign, image);
    return image;
  }
#endif
  parallel_for(context, image.size(), Index{1} << 16, [&](Range part) {
    std::transform(stored.data() + part.begin, stored.data() + part.end, &image[part.begin],
                   [sign](float value) { return sign * value; });
  });
  return image;
}

Image<Level> binned_levels(Context& context, ImageView<const float> image, Index factor) {
#ifdef BIOKERN_WITH_CUDA
  if (image.memory == Memory::device) return binned_levels_cuda(gpu_of(context), image, factor);
#endif
  const Image<float> small = ops::binned(context, image, factor);
  const Span span = cpu::span_of(small);
  if (span.gain() == 0) return {};
  Image<Level> levels(context, small.shape());
  cpu::quantise(small, {span.low, span.gain()}, levels.data());
  return levels;
}

Image<std::int32_t> embedded([[maybe_unused]] Context& context, const Image<std::int32_t>& part, const Box& region,
                             Shape shape) {
#ifdef BIOKERN_WITH_CUDA
  if (part.memory() == Memory::device) return embedded_cuda(gpu_of(context), part, region, shape);
#endif
  Image<std::int32_t> labels(shape);
  for (Index y = 0; y < region.y.size(); ++y)
    std::copy_n(part.row(y), region.x.size(), &labels(region.x.begin, region.y.begin + y));
  return labels;
}

}  // namespace biokern::gel
