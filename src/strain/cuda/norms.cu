// The norms of the second frame at every quarter lag, from box sums of its interpolated copies.
#include "core/cuda/launch.cuh"
#include "strain/cuda/kernels.hpp"
#include "strain/sinc.hpp"

namespace biokern::strain::gpu {
namespace {

/// The corners along a line that one thread slides over.
constexpr int kRun = 32;

/// The rows that windows and their taps cover, at kPhases positions a line.
__global__ void widen(Plane b, Cell first, Cell size, PhaseWeights weights, float4* wide) {
  const auto x = static_cast<int>(cuda::thread_index());
  if (x >= size.x) return;
  const auto z = static_cast<int>(blockIdx.y);
  const float* samples = b.at(first.z + z, first.x + x - kTapsBefore);
  std::array<float, kPhases> sums{};
  BIOKERN_UNROLL
  for (int k = 0; k < kTaps; ++k) {
    BIOKERN_UNROLL
    for (int p = 0; p < kPhases; ++p) sums[p] = fmaf(weights[p][k], samples[k], sums[p]);
  }
  wide[Index{z} * size.x + x] = {sums[0], sums[1], sums[2], sums[3]};
}

/// Walks down one column of wide rows, and gives the squares at the kPhases positions of each sample.
class Column {
 public:
  __device__ Column(const float* first, int stride) : next_(first), stride_(stride) {
    BIOKERN_UNROLL
    for (int k = 1; k < kTaps; ++k, next_ += stride_) taps_[k] = __ldg(next_);
  }

  /// Sums are double, so that taking a strong echo off again leaves nothing in the weak ones.
  __device__ __forceinline__ void advance(const PhaseWeights& weights, float sign, std::array<double, kPhases>& sums) {
    BIOKERN_UNROLL
    for (int k = 1; k < kTaps; ++k) taps_[k - 1] = taps_[k];
    taps_.back() = __ldg(next_);
    next_ += stride_;
    BIOKERN_UNROLL
    for (int p = 0; p < kPhases; ++p) {
      float value = p == 0 ? taps_[kTapsBefore] : 0;
      BIOKERN_UNROLL
      for (int k = 0; k < kTaps && p > 0; ++k) value = fmaf(weights[p][k], taps_[k], value);
      sums[p] += sign * value * value;
    }
  }

 private:
  const float* next_;
  int stride_;
  std::array<float, kTaps> taps_{};
};

/// Whether a surface can reach the windows whose corner lies in `row` of the norms.
__device__ bool is_wanted(const Nodes& nodes, const Norms& norms, int row) {
  return row % nodes.step.z <= 2 * (nodes.start.z - norms.first.z);
}

__global__ void sum_along(const float* wide, int stride, Nodes nodes, Norms norms, PhaseWeights weights,
                          float* target) {
  const auto x = static_cast<int>(cuda::thread_index());
  if (x >= stride) return;
  const int first = static_cast<int>(blockIdx.y) * kRun;
  Column entering(wide + Index{first} * stride + x, stride);
  Column leaving = entering;
  std::array<double, kPhases> sums{};
#pragma unroll 4
  for (int k = 1; k < nodes.kernel.z; ++k) entering.advance(weights, 1, sums);
#pragma unroll 4
  for (int row = first; row < min(first + kRun, norms.size.z); ++row) {
    entering.advance(weights, 1, sums);
    if (is_wanted(nodes, norms, row)) {
      BIOKERN_UNROLL
      for (int p = 0; p < kPhases; ++p) target[(Index{row} * kPhases + p) * stride + x] = static_cast<float>(sums[p]);
    }
    leaving.advance(weights, -1, sums);
  }
}

__global__ void sum_across(const float4* __restrict__ sums, int lines, Nodes nodes, Norms norms) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto row = static_cast<int>(blockIdx.y);
  if (x >= norms.size.x || !is_wanted(nodes, norms, row)) return;
  const Index fine_row = Index{row} * kPhases + threadIdx.y;
  float4 energy{};
  for (int k = 0; k < nodes.kernel.x; ++k) {
    const float4 part = sums[fine_row * lines + x + k];
    energy = {energy.x + part.x, energy.y + part.y, energy.z + part.z, energy.w + part.w};
  }
  reinterpret_cast<float4*>(norms.data)[fine_row * norms.size.x + x] = {inverse_norm(energy.x), inverse_norm(energy.y),
                                                                        inverse_norm(energy.z), inverse_norm(energy.w)};
}

}  // namespace

void fine_norms(cuda::Gpu& gpu, Plane b, const Nodes& nodes, Norms norms, cuda::Buffer<float>& scratch) {
  const Cell size{norms.size.z + nodes.kernel.z - 1 + kTaps - 1, norms.size.x + nodes.kernel.x - 1};
  const int stride = size.x * kPhases;
  float* wide = reserve(gpu, scratch, Index{stride} * (size.z + norms.size.z * kPhases));
  float* sums = wide + Index{stride} * size.z;
  cuda::launch(gpu, widen, cuda::grid_for(Shape{size.x, size.z}, {96, 1}), b,
               Cell{norms.first.z - kTapsBefore, norms.first.x}, size, phase_weights(),
               reinterpret_cast<float4*>(wide));
  cuda::launch(gpu, sum_along, cuda::grid_for(Shape{stride, divide_up(norms.size.z, kRun)}, {64, 1}), wide, stride,
               nodes, norms, phase_weights(), sums);
  cuda::launch(gpu, sum_across, cuda::grid_for(Shape{norms.size.x, Index{norms.size.z} * kPhases}, {32, kPhases}),
               reinterpret_cast<const float4*>(sums), size.x, nodes, norms);
}

}  // namespace biokern::strain::gpu
