// The city-block distance separates: claims spread along the rows that hold a site, then down and up all columns.
#include "core/cuda/launch.cuh"
#include "ops/cuda/planes.hpp"

namespace biokern::ops::gpu {
namespace {

constexpr int kReach = kUnclaimed / kClaimStep;

__global__ void clear_claims(Claim* claims, Index count) {
  if (const Index i = cuda::thread_index(); i < count) claims[i] = kUnclaimed;
}

/// A block for each site.
__global__ void claim_row(const std::uint32_t* sites, int width, Claim* claims) {
  const std::uint32_t pixel = sites[blockIdx.x];
  const int centre = pixel % width;
  for (int x = max(0, centre - kReach) + threadIdx.x; x < min(width, centre + kReach + 1); x += blockDim.x) {
    atomicMin(&claims[pixel - centre + x], abs(x - centre) * kClaimStep + blockIdx.x);
  }
}

/// A block takes 32 columns, each cut into 32 runs. Runs are swept alone, trade their end values, and are swept again.
__global__ void sweep_columns(Claim* claims, int width, int height) {
  __shared__ Claim firsts[32][32];
  __shared__ Claim lasts[32][32];
  const int x = blockIdx.x * 32 + threadIdx.x;
  const int own = threadIdx.y;
  const int run = divide_up(height, 32);
  const int top = min(height, own * run);
  const int bottom = x < width ? min(height, top + run) : top;
  const auto further = [](Claim claim, int steps) {
    return static_cast<Claim>(std::min(std::uint64_t{kUnclaimed}, claim + std::uint64_t{kClaimStep} * steps));
  };
  // What the run offers to the row above it, and to the row below a whole run.
  Claim upward = kUnclaimed;
  Claim downward = kUnclaimed;
  for (int y = top; y < bottom; ++y) {
    const Claim claim = claims[Index{y} * width + x];
    upward = min(upward, further(claim, y - top + 1));
    downward = min(downward, further(claim, top + run - y));
  }
  firsts[own][threadIdx.x] = upward;
  lasts[own][threadIdx.x] = downward;
  __syncthreads();
  Claim carried = kUnclaimed;
  for (int other = 0; other < own; ++other)
    carried = min(carried, further(lasts[other][threadIdx.x], (own - other - 1) * run));
  for (int y = top; y < bottom; ++y, carried += kClaimStep) {
    claims[Index{y} * width + x] = carried = min(carried, claims[Index{y} * width + x]);
  }
  carried = kUnclaimed;
  for (int other = own + 1; other < 32; ++other)
    carried = min(carried, further(firsts[other][threadIdx.x], (other - own - 1) * run));
  for (int y = bottom - 1; y >= top; --y, carried += kClaimStep) {
    claims[Index{y} * width + x] = carried = min(carried, claims[Index{y} * width + x]);
  }
}

}  // namespace

Buffer<Claim> nearest_sites(Gpu& gpu, Shape shape, const Buffer<std::uint32_t>& sites) {
  Buffer<Claim> claims(gpu, shape.size());
  cuda::launch(gpu, clear_claims, cuda::grid_for(claims.size()), claims.data(), claims.size());
  cuda::launch(gpu, claim_row, {static_cast<unsigned>(sites.size()), 256}, sites.data(), shape.x, claims.data());
  cuda::launch(gpu, sweep_columns, {cuda::grid_for(shape.x, 32).blocks, {32, 32}}, claims.data(), shape.x, shape.y);
  return claims;
}

}  // namespace biokern::ops::gpu
