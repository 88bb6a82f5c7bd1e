// A comparison's steps on the GPU.
#include "gel/compare/steps.hpp"
#include "gel/cuda/engine.cuh"

namespace biokern::gel {
namespace {

using cuda::Buffer;
using cuda::grid_for;
using cuda::launch;

__global__ void mend_pixels(float* image, const Blemish* blemishes, Index count) {
  if (const Index i = cuda::thread_index(); i < count) image[blemishes[i].pixel] = blemishes[i].value;
}

/// A row of blocks for each box.
__global__ void blank_boxes(float* image, Index width, const Box* boxes) {
  const Box box = boxes[blockIdx.x];
  for (Index y = box.y.begin + blockIdx.y; y < box.y.end; y += gridDim.y) {
    for (Index x = box.x.begin + threadIdx.x; x < box.x.end; x += blockDim.x) image[y * width + x] = NAN;
  }
}

/// Without `blends`, the gel is on the stack's grid already.
__global__ void stack_pixels(Surface gel, const float* lines, const Blend* blends, Shape shape, float level, float gain,
                             float* sums, float* counts) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= shape.x || y >= shape.y) return;
  const Index i = y * shape.x + x;
  stack_pixel(blends ? warped_pixel(gel, lines, blends[y], shape.x, x, NAN) : gel.pixels[i], level, gain, sums[i],
              counts[i]);
}

}  // namespace

void gpu::retouch(cuda::Gpu& gpu, Image<float>& image, const std::vector<Blemish>& blemishes,
                  const std::vector<Box>& blanks) {
  const Buffer<Blemish> pixels(gpu, blemishes);
  const Buffer<Box> boxes(gpu, blanks);
  launch(gpu, mend_pixels, grid_for(pixels.size()), image.data(), pixels.data(), pixels.size());
  launch(gpu, blank_boxes, {{static_cast<unsigned>(boxes.size()), 32}, 128}, image.data(), image.shape().x,
         boxes.data());
}

std::vector<Blemish> gpu::find_dust(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan) {
  return find_dust_with(CudaEngine{gpu, image.shape}, image, plan);
}

void gpu::clear(cuda::Gpu& gpu, Stack& stack) {
  for (Image<float>* image : {&stack.sums, &stack.counts})
    cuda::check(cudaMemsetAsync(image->data(), 0, image->size() * sizeof(float), gpu.stream()));
}

void gpu::add_to_stack(cuda::Gpu& gpu, const Image<float>& gel, const Warp& warp, Levels levels, Stack& stack) {
  const Shape shape = stack.sums.shape();
  Buffer<float> lines;
  Buffer<Blend> blends;
  if (!warp.controls.empty()) {
    const WarpedView view(gel, warp, shape, NAN);
    lines = Buffer<float>(gpu, view.lines);
    blends = Buffer<Blend>(gpu, view.blends);
  }
  launch(gpu, stack_pixels, grid_for(shape), surface_of(gel), lines.data(), blends.data(), shape, levels.median,
         1 / levels.range, stack.sums.data(), stack.counts.data());
}

void gpu::finish_stack(cuda::Gpu& gpu, Index gels, Stack& stack) {
  finish_stack_with(CudaEngine{gpu, stack.sums.shape()}, gels, stack);
}

Readings gpu::read_spots(cuda::Gpu& gpu, const Image<float>& original, const Image<float>& fused,
                         const Placement& placement) {
  return read_spots_with(CudaEngine{gpu, original.shape()}, original, fused, placement);
}

}  // namespace biokern::gel
