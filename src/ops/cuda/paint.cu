#include "core/cuda/buffer.hpp"
#include "core/cuda/launch.cuh"
#include "ops/paint.hpp"

namespace biokern::ops {
namespace {

/// One warp a run.
__global__ void paint_kernel(const LabelRun* runs, Index count, std::uint8_t* image) {
  const Index i = cuda::thread_index() / cuda::kWarpSize;
  if (i >= count) return;
  const LabelRun run = runs[i];
  for (int x = threadIdx.x % cuda::kWarpSize; x < run.length; x += cuda::kWarpSize) image[run.first + x] = run.label;
}

}  // namespace

void paint_on_gpu(cuda::Gpu& gpu, std::span<const LabelRun> runs, Image<std::uint8_t>& image) {
  cuda::check(cudaMemsetAsync(image.data(), 0, image.size(), gpu.stream()));
  const cuda::Buffer<LabelRun> resident(gpu, runs);
  cuda::launch(gpu, paint_kernel, cuda::grid_for(resident.size() * cuda::kWarpSize), resident.data(), resident.size(),
               image.data());
  gpu.synchronize();
}

}  // namespace biokern::ops
