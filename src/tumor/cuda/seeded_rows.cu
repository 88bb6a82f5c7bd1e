#include "core/cuda/buffer.hpp"
#include "core/cuda/launch.cuh"
#include "tumor/labels.hpp"

namespace biokern::tumor {
namespace {

/// One warp a row.
__global__ void seeded_rows_kernel(const Seed* seeds, Index width, Index rows, std::uint8_t* seeded) {
  const Index row = cuda::thread_index() / cuda::kWarpSize;
  if (row >= rows) return;
  for (Index x = threadIdx.x % cuda::kWarpSize; x < width; x += cuda::kWarpSize) {
    if (seeds[row * width + x] != Seed::none) seeded[row] = 1;
  }
}

}  // namespace

std::vector<std::uint8_t> seeded_rows(cuda::Gpu& gpu, ImageView<const Seed> seeds) {
  const cuda::Resident<Seed> resident(gpu, seeds);
  const cuda::Buffer<std::uint8_t> seeded(gpu, seeds.shape.y * seeds.shape.z);
  seeded.fill_bytes(0);
  cuda::launch(gpu, seeded_rows_kernel, cuda::grid_for(seeded.size() * cuda::kWarpSize), resident.data(), seeds.shape.x,
               seeded.size(), seeded.data());
  return seeded.to_vector();
}

}  // namespace biokern::tumor
