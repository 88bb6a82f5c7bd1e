// A comparison's steps on the host, and the way to the GPU's.
#include "gel/compare/steps.hpp"
#include "gel/cpu/engine.hpp"

namespace biokern::gel {
namespace {

bool is_reference(const Context& context) { return context.requested_device().backend == Backend::reference; }

}  // namespace

void retouch([[maybe_unused]] Context& context, Image<float>& image, const std::vector<Blemish>& blemishes,
             const std::vector<Box>& blanks) {
#ifdef BIOKERN_WITH_CUDA
  if (image.memory() == Memory::device) return gpu::retouch(gpu_of(context), image, blemishes, blanks);
#endif
  for (const auto [pixel, value] : blemishes) image[pixel] = value;
  for (const Box& box : blanks) {
    for (Index y = box.y.begin; y < box.y.end; ++y) std::fill_n(image.row(y) + box.x.begin, box.x.size(), NAN);
  }
}

std::vector<Blemish> find_dust(Context& context, ImageView<const float> image, const Plan& plan) {
#ifdef BIOKERN_WITH_CUDA
  if (image.memory == Memory::device) return gpu::find_dust(gpu_of(context), image, plan);
#endif
  return is_reference(context) ? find_dust_with(ReferenceEngine{context, image.shape}, image, plan)
                               : find_dust_with(CpuEngine(context, image.shape), image, plan);
}

Stack empty_stack(Context& context, Shape shape, Memory memory) {
  Stack stack{{context, shape, memory}, {context, shape, memory}};
#ifdef BIOKERN_WITH_CUDA
  if (memory == Memory::device) {
    gpu::clear(gpu_of(context), stack);
    return stack;
  }
#endif
  CpuEngine(context, shape).each(0, shape.size(), [sums = stack.sums.data(), counts = stack.counts.data()](Index i) {
    sums[i] = counts[i] = 0;
  });
  return stack;
}

void add_to_stack(Context& context, const Image<float>& gel, const Warp& warp, Levels levels, Stack& stack) {
#ifdef BIOKERN_WITH_CUDA
  if (gel.memory() == Memory::device) return gpu::add_to_stack(gpu_of(context), gel, warp, levels, stack);
#endif
  const Shape shape = stack.sums.shape();
  std::optional<WarpedView> view;
  if (!warp.controls.empty()) view.emplace(gel, warp, shape, NAN);
  ops::cpu::for_rows(context, shape, [&](Range rows) {
    const float level = levels.median;
    const float gain = 1 / levels.range;
    std::vector<float> seen(shape.x);
    for (Index y = rows.begin; y < rows.end; ++y) {
      if (view && is_reference(context)) {
        for (Index x = 0; x < shape.x; ++x)
          seen[x] = warped_pixel(view->surface, view->lines.data(), view->blends[y], shape.x, x, NAN);
      } else if (view) {
        view->row(y, seen.data());
      }
      const float* values = view ? seen.data() : gel.row(y);
      float* sums = stack.sums.row(y);
      float* counts = stack.counts.row(y);
      for (Index x = 0; x < shape.x; ++x) stack_pixel(values[x], level, gain, sums[x], counts[x]);
    }
  });
}

void finish_stack(Context& context, Index gels, Stack& stack) {
#ifdef BIOKERN_WITH_CUDA
  if (stack.sums.memory() == Memory::device) return gpu::finish_stack(gpu_of(context), gels, stack);
#endif
  finish_stack_with(CpuEngine(context, stack.sums.shape()), gels, stack);
}

Readings read_spots(Context& context, const Image<float>& original, const Image<float>& fused,
                    const Placement& placement) {
#ifdef BIOKERN_WITH_CUDA
  if (original.memory() == Memory::device) return gpu::read_spots(gpu_of(context), original, fused, placement);
#endif
  return is_reference(context) ? read_spots_with(ReferenceEngine{context, original.shape()}, original, fused, placement)
                               : read_spots_with(CpuEngine(context, original.shape()), original, fused, placement);
}

}  // namespace biokern::gel
