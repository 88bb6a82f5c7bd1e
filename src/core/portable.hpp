// Marks for formulas that the host and the GPU share, and the integer helpers that most of them need.
#pragma once

#ifdef __CUDACC__
#define BIOKERN_LAMBDA __host__ __device__
#define BIOKERN_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define BIOKERN_LAMBDA
#define BIOKERN_HOST_DEVICE inline
#endif

/// Unrolls the next loop whole, so that the small arrays it indexes stay in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define BIOKERN_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define BIOKERN_UNROLL
#else
#define BIOKERN_UNROLL _Pragma("GCC unroll 32")
#endif

namespace biokern {

/// The least n with n * divisor >= value, for value >= 0.
template <class T>
BIOKERN_HOST_DEVICE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
BIOKERN_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Mirrors any index into [0, size), repeating the border: ... 1 0 | 0 1 2 | 2 1 ...
template <class T>
BIOKERN_HOST_DEVICE constexpr T reflect(T i, T size) {
  while (i < 0 || i >= size) i = i < 0 ? -1 - i : 2 * size - 1 - i;
  return i;
}

}  // namespace biokern
