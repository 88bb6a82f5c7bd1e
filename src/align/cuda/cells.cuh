// Cells in GPU registers, and their substitution scores.
#pragma once

#include "align/cuda/kernels.hpp"
#include "core/cuda/launch.cuh"

namespace biokern::align::gpu {

using cuda::kWarpSize;
using cuda::kWholeWarp;

/// G of one pair in a register. The maxima are single DPX instructions on Hopper.
struct Wide {
  static constexpr int kPairs = 1;
  __device__ static int bias(const Shifted& /*scoring*/) { return 0; }
  __device__ static unsigned splat(int value) { return value; }
  __device__ static int half(unsigned word, int /*which*/) { return static_cast<int>(word); }
  __device__ static unsigned max3(unsigned a, unsigned b, unsigned c) {
    return __vimax3_s32(static_cast<int>(a), static_cast<int>(b), static_cast<int>(c));
  }
  __device__ static unsigned add_max(unsigned a, unsigned b, unsigned c) {
    return __viaddmax_s32(static_cast<int>(a), static_cast<int>(b), static_cast<int>(c));
  }
  __device__ static unsigned unequal(unsigned a, unsigned b) { return a != b ? 1 : 0; }
};

/// G of two pairs, biased to stay within 0 to 65535, so that a plain 32-bit sum never carries between the halves.
struct Packed {
  static constexpr int kPairs = 2;
  __device__ static int bias(const Shifted& scoring) { return packed_bias(scoring); }
  __device__ static unsigned splat(int value) { return (value & 0xFFFFU) * 0x10001U; }
  __device__ static int half(unsigned word, int which) {
    return static_cast<int>(which == 0 ? word & 0xFFFFU : word >> 16);
  }
  __device__ static unsigned max3(unsigned a, unsigned b, unsigned c) { return __vimax3_u16x2(a, b, c); }
  __device__ static unsigned add_max(unsigned a, unsigned b, unsigned c) { return __viaddmax_u16x2(a, b, c); }
  __device__ static unsigned unequal(unsigned a, unsigned b) { return __vminu2(a ^ b, 0x10001U); }
};

/// The substitution scores in shared memory, with a copy in each bank so that no two threads collide.
struct ScoreTable {
  static constexpr unsigned kColumnBytes = kWarpSize * 4;
  /// Two rows share each word.
  __host__ __device__ static unsigned row_offset(unsigned code, int letters) {
    return code / 2 * letters * kColumnBytes + code % 2 * 2;
  }
  /// The address in shared memory of this thread's copy.
  __device__ static unsigned own_bank() {
    extern __shared__ std::byte shared[];
    return static_cast<unsigned>(__cvta_generic_to_shared(shared)) + threadIdx.x % kWarpSize * 4;
  }
  __device__ static std::int16_t& at(unsigned address) {
    return *static_cast<std::int16_t*>(__cvta_shared_to_generic(address));
  }

  /// Called by the whole block.
  __device__ static void load(const Shifted& scoring) {
    const int letters = scoring.letters;
    for (int entry = static_cast<int>(threadIdx.x / kWarpSize); entry < letters * letters;
         entry += static_cast<int>(blockDim.x / kWarpSize)) {
      at(row_offset(entry / letters, letters) + entry % letters * kColumnBytes + own_bank()) =
          scoring.s[entry / letters][entry % letters];
    }
    __syncthreads();
  }
};

}  // namespace biokern::align::gpu
