// Cross terms. A window is some whole blocks of one step and the head of the next, and windows share those sums.
#include "core/cuda/warp.cuh"
#include "strain/cuda/kernels.hpp"

namespace biokern::strain::gpu {
namespace {

/// The axial lags that one thread sums.
constexpr int kLags = 13;

template <int kRows>
__device__ __forceinline__ void add_rows(const float* __restrict__ a, int a_stride, const float* __restrict__ b,
                                         int b_stride, int lines, std::array<float, kLags>& sums) {
  for (int x = 0; x < lines; ++x) {
    std::array<float, kRows> own;
    BIOKERN_UNROLL
    for (int row = 0; row < kRows; ++row) own[row] = __ldg(a + row * a_stride + x);
    BIOKERN_UNROLL
    for (int z = 0; z < kLags + kRows - 1; ++z) {
      const float other = __ldg(b + z * b_stride + x);
      BIOKERN_UNROLL
      for (int row = 0; row < kRows; ++row) {
        if (z >= row && z - row < kLags) sums[z - row] = fmaf(own[row], other, sums[z - row]);
      }
    }
  }
}

__device__ __forceinline__ void add_span(Plane a, Plane b, Cell p, Cell lag, Cell size,
                                         std::array<float, kLags>& sums) {
  const auto a_stride = static_cast<int>(a.stride());
  const auto b_stride = static_cast<int>(b.stride());
  const int end = p.z + size.z;
  for (; p.z + 5 <= end; p.z += 5) {
    add_rows<5>(a.at(p.z, p.x), a_stride, b.at(p.z + lag.z, p.x + lag.x), b_stride, size.x, sums);
  }
  for (; p.z + 2 <= end; p.z += 2) {
    add_rows<2>(a.at(p.z, p.x), a_stride, b.at(p.z + lag.z, p.x + lag.x), b_stride, size.x, sums);
  }
  if (p.z < end) add_rows<1>(a.at(p.z, p.x), a_stride, b.at(p.z + lag.z, p.x + lag.x), b_stride, size.x, sums);
}

/// Stores each block's head in the cross terms of the node that it ends, and its whole sum in `blocks`.
__global__ void sum_blocks(Plane a, Plane b, Nodes nodes, CrossTerms cross, CrossTerms blocks) {
  // Neighbouring threads read neighbouring lines: lateral lags first, then columns of nodes.
  const auto item = static_cast<int>(cuda::thread_index());
  const int j = item / cross.columns();
  if (j >= nodes.count.x) return;
  const auto block = static_cast<int>(blockIdx.z);
  const Cell lag{static_cast<int>(blockIdx.y) * kLags - cross.reach.z, item % cross.columns() - cross.reach.x};
  const int whole = nodes.kernel.z / nodes.step.z;
  const int head = nodes.kernel.z % nodes.step.z;
  std::array<float, kLags> sums{};
  const auto store = [&](CrossTerms target, int i) {
    BIOKERN_UNROLL
    for (int z = 0; z < kLags; ++z) {
      if (lag.z + z <= cross.reach.z) *target.at(nodes.index(i, j), lag.z + z, lag.x) = sums[z];
    }
  };
  const Cell p = nodes.corner(block, j);
  add_span(a, b, p, lag, {head, nodes.kernel.x}, sums);
  if (block >= whole) store(cross, block - whole);
  if (whole == 0 || block + 1 == nodes.count.z + whole) return;
  add_span(a, b, {p.z + head, p.x}, lag, {nodes.step.z - head, nodes.kernel.x}, sums);
  store(blocks, block);
}

/// A thread takes one lag of kRun nodes in a column, so that it loads each block once.
constexpr int kRun = 8;

__global__ void add_blocks(Nodes nodes, CrossTerms cross, const float* __restrict__ blocks) {
  const Index row = nodes.count.x * cross.lags();
  const Index item = cuda::thread_index();
  if (item >= row) return;
  const int whole = nodes.kernel.z / nodes.step.z;
  const int first = static_cast<int>(blockIdx.y) * kRun;
  const int count = min(kRun, nodes.count.z - first);
  float* target = cross.data + first * row + item;
  std::array<float, kRun> sums{};
  BIOKERN_UNROLL
  for (int i = 0; i < kRun; ++i) {
    if (i < count) sums[i] = target[i * row];
  }
  for (int k = 0; k < count + whole - 1; ++k) {
    const float block = blocks[(first + k) * row + item];
    BIOKERN_UNROLL
    for (int i = 0; i < kRun; ++i) {
      if (k >= i && k < i + whole) sums[i] += block;
    }
  }
  BIOKERN_UNROLL
  for (int i = 0; i < kRun; ++i) {
    if (i < count) target[i * row] = sums[i];
  }
}

/// The only lag is zero, so a warp shares one window instead.
__global__ void correlate_in_place(Plane a, Plane b, Nodes nodes, float* sums) {
  const Index node = cuda::thread_index() / cuda::kWarpSize;
  if (node >= nodes.size()) return;
  const Cell p = nodes.corner(static_cast<int>(node / nodes.count.x), static_cast<int>(node % nodes.count.x));
  const auto lane = static_cast<int>(threadIdx.x % cuda::kWarpSize);
  float sum = 0;
  for (int k = lane; k < nodes.kernel.z * nodes.kernel.x; k += cuda::kWarpSize) {
    const Cell q{p.z + k / nodes.kernel.x, p.x + k % nodes.kernel.x};
    sum = fmaf(*a.at(q.z, q.x), *b.at(q.z, q.x), sum);
  }
  sum = cuda::warp_sum(sum);
  if (lane == 0) sums[node] = sum;
}

}  // namespace

void correlate(cuda::Gpu& gpu, Plane a, Plane b, const Nodes& nodes, CrossTerms cross, cuda::Buffer<float>& scratch) {
  if (cross.lags() == 1) {
    cuda::launch(gpu, correlate_in_place, cuda::grid_for(nodes.size() * cuda::kWarpSize), a, b, nodes, cross.data);
    return;
  }
  const int whole = nodes.kernel.z / nodes.step.z;
  const Index row = nodes.count.x * cross.lags();
  const CrossTerms blocks{reserve(gpu, scratch, (nodes.count.z + whole) * row), cross.reach};
  const Shape items{Index{nodes.count.x} * cross.columns(), divide_up(cross.rows(), kLags), nodes.count.z + whole};
  cuda::launch(gpu, sum_blocks, cuda::grid_for(items, {128, 1}), a, b, nodes, cross, blocks);
  if (whole == 0) return;
  cuda::launch(gpu, add_blocks, cuda::grid_for(Shape{row, divide_up(nodes.count.z, kRun)}, {256, 1}), nodes, cross,
               blocks.data);
}

}  // namespace biokern::strain::gpu
