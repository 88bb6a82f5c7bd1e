// Erosion and dilation by a square: van Herk's method down the columns, window doubling along the rows.
#include "core/cuda/launch.cuh"
#include "ops/cuda/planes.hpp"

namespace biokern::ops::gpu {
namespace {

constexpr int kSegment = 1024;

__device__ Level better(Level a, Level b, Extreme extreme) {
  return extreme == Extreme::least ? std::min(a, b) : std::max(a, b);
}

/// A thread takes one column of 2 * radius + 1 result rows, whose windows all contain one pivot row.
__global__ void extreme_down(const Level* __restrict__ image, int width, int height, int radius, Extreme extreme,
                             Level* __restrict__ result) {
  const int blocks_in_row = divide_up<int>(width, blockDim.x);
  const int x = blockIdx.x % blocks_in_row * blockDim.x + threadIdx.x;
  const int top = blockIdx.x / blocks_in_row * (2 * radius + 1);
  if (x >= width) return;
  const auto at = [&](int y) { return image[Index{min(max(y, 0), height - 1)} * width + x]; };
  Level suffix = at(top + radius);
  for (int y = top + 2 * radius; y >= top; --y) {
    suffix = better(suffix, at(y - radius), extreme);
    if (y < height) result[Index{y} * width + x] = suffix;
  }
  Level prefix = at(top + radius);
  for (int y = top; y < min(height, top + 2 * radius + 1); ++y) {
    prefix = better(prefix, at(y + radius), extreme);
    result[Index{y} * width + x] = better(prefix, result[Index{y} * width + x], extreme);
  }
}

__global__ void extreme_across(const Level* image, int width, int radius, Extreme extreme, Level* result) {
  extern __shared__ Level lines[];
  const int segments = divide_up(width, kSegment);
  const Index row = Index{blockIdx.x / segments} * width;
  const int left = blockIdx.x % segments * kSegment;
  const int length = kSegment + 2 * radius;
  Level* line = lines;
  Level* next = lines + length;
  for (int i = threadIdx.x; i < length; i += blockDim.x)
    line[i] = image[row + min(max(left + i - radius, 0), width - 1)];
  __syncthreads();
  // line[i] is the extreme of `span` values from i.
  int span = 1;
  for (; span <= radius; span *= 2) {
    for (int i = threadIdx.x; i + 2 * span <= length; i += blockDim.x)
      next[i] = better(line[i], line[i + span], extreme);
    Level* const done = line;
    line = next;
    next = done;
    __syncthreads();
  }
  for (int i = threadIdx.x; i < min(kSegment, width - left); i += blockDim.x) {
    result[row + left + i] = better(line[i], line[i + 2 * radius + 1 - span], extreme);
  }
}

}  // namespace

Buffer<Level> square_extreme(Gpu& gpu, const Level* image, Shape shape, Index radius, Extreme extreme) {
  const Buffer<Level> columns(gpu, shape.size());
  Buffer<Level> result(gpu, shape.size());
  constexpr Index kThreads = 128;
  cuda::launch(gpu, extreme_down,
               cuda::grid_for(round_up(shape.x, kThreads) * divide_up(shape.y, 2 * radius + 1), kThreads), image,
               shape.x, shape.y, radius, extreme, columns.data());
  const auto segments = static_cast<unsigned>(divide_up<Index>(shape.x, kSegment) * shape.y);
  cuda::launch(gpu, extreme_across, {segments, 256, 2 * (kSegment + 2 * radius) * sizeof(Level)}, columns.data(),
               shape.x, radius, extreme, result.data());
  return result;
}

}  // namespace biokern::ops::gpu
