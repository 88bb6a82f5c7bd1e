#include "ops/paint.hpp"

#include "core/parallel.hpp"

namespace biokern::ops {

Image<std::uint8_t> paint(Context& context, Shape shape, std::span<const LabelRun> runs, Memory memory) {
  Image<std::uint8_t> image(context, shape, memory);
#ifdef BIOKERN_WITH_CUDA
  if (memory == Memory::device) {
    paint_on_gpu(gpu_of(context), runs, image);
    return image;
  }
#endif
  parallel_for(context, image.size(), Index{1} << 22,
               [&](Range part) { std::fill_n(&image[part.begin], part.size(), std::uint8_t{0}); });
  parallel_for(context, std::ssize(runs), Index{1} << 14, [&](Range part) {
    for (const LabelRun& run : runs.subspan(part.begin, part.size()))
      std::fill_n(image.data() + run.first, run.length, run.label);
  });
  return image;
}

}  // namespace biokern::ops
