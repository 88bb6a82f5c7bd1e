// Scaling a frame into its plane, and its statistics.
#include "core/cuda/warp.cuh"
#include "strain/cuda/kernels.hpp"

namespace biokern::strain::gpu {
namespace {

/// A thread takes this many samples of one line.
constexpr int kRun = 16;

__global__ void find_peak(const float* frame, Index stride, Cell size, FrameStatistics* statistics) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int first = static_cast<int>(blockIdx.y) * kRun;
  // Magnitudes order like their bits, and NaN lies above them all.
  unsigned highest = 0;
  for (int z = first; z < min(first + kRun, size.z) && x < size.x; ++z) {
    highest = max(highest, __float_as_uint(frame[z * stride + x]) & 0x7fffffffU);
  }
  highest = __reduce_max_sync(cuda::kWholeWarp, highest);
  if (threadIdx.x % cuda::kWarpSize == 0) atomicMax(reinterpret_cast<unsigned*>(&statistics->peak), highest);
}

__device__ void add_up(float value, double* total) {
  value = cuda::warp_sum(value);
  if (threadIdx.x % cuda::kWarpSize == 0) atomicAdd(total, static_cast<double>(value));
}

__global__ void scale_frame(const float* frame, Index stride, Plane plane, FrameStatistics* statistics) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) - plane.border.x;
  const int first = static_cast<int>(blockIdx.y) * kRun - plane.border.z;
  const float scale = scale_for(statistics->peak);
  const auto sample_at = [&](int z) { return plane.holds(z, x) ? frame[z * stride + x] * scale : 0; };
  float sum = 0;
  float squares = 0;
  float products = 0;
  float before = sample_at(first - 1);
  for (int z = first; z < min(first + kRun, plane.size.z + plane.border.z) && x < plane.size.x + plane.border.x; ++z) {
    const float sample = sample_at(z);
    *plane.at(z, x) = sample;
    sum += sample;
    squares += sample * sample;
    products += sample * before;
    before = sample;
  }
  add_up(sum, &statistics->sum);
  add_up(squares, &statistics->squares);
  add_up(products, &statistics->products);
}

cuda::Grid runs_of(Cell size) { return cuda::grid_for(Shape{size.x, divide_up(size.z, kRun)}, {128, 1}); }

}  // namespace

void load(cuda::Gpu& gpu, const float* frame, Index stride, Plane plane, FrameStatistics* statistics) {
  cuda::check(cudaMemsetAsync(statistics, 0, sizeof(FrameStatistics), gpu.stream()));
  cuda::launch(gpu, find_peak, runs_of(plane.size), frame, stride, plane.size, statistics);
  cuda::launch(gpu, scale_frame, runs_of(plane.padded()), frame, stride, plane, statistics);
}

}  // namespace biokern::strain::gpu
