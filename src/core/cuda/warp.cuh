// Combining one value from each thread of a warp.
#pragma once

#include "core/cuda/launch.cuh"

namespace biokern::cuda {

/// Every thread of the warp must call it, and gets the result. Halves are combined in one fixed order.
template <class T, class Combine>
__device__ __forceinline__ T warp_reduce(T value, Combine combine) {
  for (int lanes = kWarpSize / 2; lanes > 0; lanes /= 2)
    value = combine(value, __shfl_xor_sync(kWholeWarp, value, lanes));
  return value;
}

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
  return warp_reduce(value, [](T a, T b) { return a + b; });
}

}  // namespace biokern::cuda
