// From a box's pixels to the network's inputs, without a visit to the host.
#include "core/cuda/buffer.hpp"
#include "core/cuda/warp.cuh"
#include "tumor/features.hpp"

namespace biokern::tumor {
namespace {

constexpr int kSurveyors = 1024;
constexpr int kLevelsEach = kLevels / kSurveyors;

struct Survey {
  int below[kLevels + 1];
  LevelScales scales;
  float low;
  float scale;
};

__global__ void sample(const float* pixels, Index row_stride, Index slice_stride, LineWeights x, LineWeights y,
                       LineWeights z, Shape grid, float* cells) {
  const auto i = static_cast<int>(cuda::thread_index());
  const auto width = static_cast<int>(grid.x);
  const auto rows = static_cast<int>(grid.y);
  if (i < grid.size())
    cells[i] = cell_value(pixels, row_stride, slice_stride, x, y, z, i % width, i / width % rows, i / width / rows);
}

/// Every thread of the block must call it, and gets the result.
__device__ float block_max(float value) {
  __shared__ float of_warps[cuda::kWarpSize];
  const auto greater = [](float a, float b) { return fmaxf(a, b); };
  value = cuda::warp_reduce(value, greater);
  __syncthreads();
  if (threadIdx.x % cuda::kWarpSize == 0) of_warps[threadIdx.x / cuda::kWarpSize] = value;
  __syncthreads();
  return cuda::warp_reduce(of_warps[threadIdx.x % cuda::kWarpSize], greater);
}

/// One block of kSurveyors.
__global__ void __launch_bounds__(kSurveyors)
    survey(const float* cells, Shape grid, const __grid_constant__ ShownSeeds seeds, Survey* out) {
  __shared__ int below[kLevels + 1];
  __shared__ int of_warps[cuda::kWarpSize];
  __shared__ int seeded;
  const auto thread = static_cast<int>(threadIdx.x);
  const auto count = static_cast<int>(grid.size());
  for (int i = thread; i <= kLevels; i += kSurveyors) below[i] = 0;
  if (thread == 0) seeded = 0;
  float low = cells[0];
  float high = low;
  for (int i = thread; i < count; i += kSurveyors) {
    low = fminf(low, cells[i]);
    high = fmaxf(high, cells[i]);
  }
  low = -block_max(-low);
  const float scale = level_scale(low, block_max(high));
  for (int i = thread; i < count; i += kSurveyors) atomicAdd(&below[level_of(cells[i], low, scale) + 1], 1);
  if (thread < 9 * seeds.count) atomicAdd(&seeded, int{level_of(cells[seeds.around(thread, grid)], low, scale)});
  __syncthreads();

  // Running sums: over a thread's levels, over its warp, and over the warps before it.
  int* own = &below[1 + kLevelsEach * thread];
  for (int k = 1; k < kLevelsEach; ++k) own[k] += own[k - 1];
  const int lane = thread % cuda::kWarpSize;
  const int warp = thread / cuda::kWarpSize;
  int running = own[kLevelsEach - 1];
  for (int step = 1; step < cuda::kWarpSize; step *= 2) {
    const int earlier = __shfl_up_sync(cuda::kWholeWarp, running, step);
    if (lane >= step) running += earlier;
  }
  if (lane == cuda::kWarpSize - 1) of_warps[warp] = running;
  __syncthreads();
  const int before = cuda::warp_sum(lane < warp ? of_warps[lane] : 0) + running - own[kLevelsEach - 1];
  for (int k = 0; k < kLevelsEach; ++k) own[k] += before;
  __syncthreads();

  for (int i = thread; i <= kLevels; i += kSurveyors) out->below[i] = below[i];
  if (thread != 0) return;
  out->scales.learn(below, seeded / (9 * seeds.count));
  out->low = low;
  out->scale = scale;
}

__global__ void make_inputs(const float* cells, Shape grid, const __grid_constant__ ShownSeeds seeds,
                            const Survey* found, bool mirrored, std::uint32_t* inputs) {
  const auto i = static_cast<int>(cuda::thread_index());
  if (i >= grid.size()) return;
  const auto width = static_cast<int>(grid.x);
  const auto rows = static_cast<int>(grid.y);
  const int p[3] = {i % width, i / width % rows, i / width / rows};
  int nearest = 1 << 30;
  for (int k = 0; k < seeds.count; ++k) {
    int squared = 0;
    for (int axis = 0; axis < 3; ++axis) squared += (p[axis] - seeds.at[k][axis]) * (p[axis] - seeds.at[k][axis]);
    nearest = min(nearest, squared);
  }
  const int closeness = seeds.given ? closeness_of(nearest, bell_of(grid)) : 0;
  inputs[mirrored ? i + width - 1 - 2 * p[0] : i] =
      found->scales.inputs(found->below, level_of(cells[i], found->low, found->scale)) | closeness << 24;
}

}  // namespace

Answers gpu::show(cuda::Gpu& gpu, const Network& network, const Sight& sight, const ShownSeeds& seeds) {
  const Shape grid = network.grid;
  const GridWeights weights(sight.region.shape(), grid);
  const cuda::Buffer<std::int32_t> first(gpu, weights.first);
  const cuda::Buffer<float> shares(gpu, weights.shares);
  const auto along = [&](int axis) { return weights.along(axis, first.data(), shares.data()); };
  const cuda::Buffer<float> cells(gpu, grid.size());
  const cuda::Buffer<Survey> found(gpu, 1);
  const cuda::Buffer<std::uint32_t> inputs(gpu, std::ssize(sight.channels) * grid.size());
  std::uint32_t* next = inputs.data();
  for (const ImageView<const float>& channel : sight.channels) {
    // Whole slices cross the bus in one piece.
    const cuda::Resident<float> slices(gpu, channel.slices(sight.region.z));
    const Shape shape = channel.shape;
    cuda::launch(gpu, sample, cuda::grid_for(grid.size()),
                 slices.data() + sight.region.y.begin * shape.x + sight.region.x.begin, shape.x, shape.x * shape.y,
                 along(0), along(1), along(2), grid, cells.data());
    cuda::launch(gpu, survey, {1, kSurveyors}, cells.data(), grid, seeds, found.data());
    cuda::launch(gpu, make_inputs, cuda::grid_for(grid.size()), cells.data(), grid, seeds, found.data(), sight.mirrored,
                 next);
    next += grid.size();
  }
  return infer(gpu, network, {reinterpret_cast<const Activation*>(inputs.data()), inputs.bytes()}, Memory::device);
}

}  // namespace biokern::tumor
