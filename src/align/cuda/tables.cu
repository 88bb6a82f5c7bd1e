// The small kernels around the filling: unpacking letters, and choosing each query's best scores.
#include "align/cuda/kernels.hpp"
#include "core/cuda/launch.cuh"

namespace biokern::align::gpu {
namespace {

__global__ void unpack_codes(const uint2* packed, uint4* codes, Index count) {
  const Index i = cuda::thread_index();
  if (i >= count) return;
  constexpr unsigned kLow = 0x0F0F0F0FU;
  const uint2 both = packed[i];
  codes[i] = {both.x & kLow, both.y & kLow, both.x >> 4 & kLow, both.y >> 4 & kLow};
}

/// A block for each query finds its `keep`-th best score a byte at a time, and lists the pairs that reach it.
__global__ void choose(const __grid_constant__ Problem problem, const Choice choice, Leader* leaders) {
  constexpr unsigned kSign = 1U << 31;
  __shared__ unsigned counts[256];
  __shared__ unsigned threshold;
  __shared__ unsigned wanted;
  const unsigned first = blockIdx.x * choice.targets;
  const int rows = problem.queries.lengths[blockIdx.x];
  // Ordered as the scores are, with 0 for a pair that was left out.
  const auto rank_of = [&](unsigned target) {
    const FinishKey key = problem.finishes[first + target];
    const int shift = (rows + problem.targets.lengths[target]) * choice.extend;
    return key.bits == 0 ? 0U : static_cast<unsigned>(key.value() - shift) ^ kSign;
  };
  if (threadIdx.x == 0) {
    threshold = 0;
    wanted = choice.keep;
  }
  for (int shift = 24; shift >= 0 && choice.keep < choice.targets; shift -= 8) {
    for (unsigned digit = threadIdx.x; digit < 256; digit += blockDim.x) counts[digit] = 0;
    __syncthreads();
    for (unsigned target = threadIdx.x; target < choice.targets; target += blockDim.x) {
      const unsigned rank = rank_of(target);
      if ((rank ^ threshold) >> shift >> 8 == 0) atomicAdd(&counts[rank >> shift & 255], 1);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      unsigned digit = 255;
      for (; counts[digit] < wanted; --digit) wanted -= counts[digit];
      threshold |= digit << shift;
    }
    __syncthreads();
  }
  __syncthreads();
  const unsigned least = max(threshold, static_cast<unsigned>(choice.least) ^ kSign);
  for (unsigned target = threadIdx.x; target < choice.targets; target += blockDim.x) {
    const unsigned rank = rank_of(target);
    if (rank >= least) leaders[atomicAdd(problem.counter, 1)] = {first + target, static_cast<int>(rank ^ kSign)};
  }
}

}  // namespace

void unpack(cuda::Gpu& gpu, const Code* packed, Code* codes, Index bytes) {
  cuda::launch(gpu, unpack_codes, cuda::grid_for(bytes / 16), reinterpret_cast<const uint2*>(packed),
               reinterpret_cast<uint4*>(codes), bytes / 16);
}

void choose_leaders(cuda::Gpu& gpu, const Problem& problem, const Choice& choice, Leader* leaders) {
  cuda::launch(gpu, choose, {choice.queries, choice.targets > 4096 ? 1024U : 128U}, problem, choice, leaders);
}

}  // namespace biokern::align::gpu
