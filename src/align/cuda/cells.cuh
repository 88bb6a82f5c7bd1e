// Cells in GPU registers, and the pairs that they belong to.
#pragma once

#include "align/cuda/kernels.hpp"
#include "core/cuda/launch.cuh"

namespace biokern::align::gpu {

using cuda::kWarpSize;
using cuda::kWholeWarp;

/// G of one pair in a register. The maxima are single DPX instructions on Hopper.
struct Wide {
  static constexpr int kPairs = 1;
  BIOKERN_HOST_DEVICE static int bias(const Shifted& /*scoring*/) { return 0; }
  BIOKERN_HOST_DEVICE static unsigned splat(int value) { return value; }
  __device__ static int half(unsigned word, int /*which*/) { return static_cast<int>(word); }
  __device__ static unsigned max3(unsigned a, unsigned b, unsigned c) {
    return __vimax3_s32(static_cast<int>(a), static_cast<int>(b), static_cast<int>(c));
  }
  __device__ static unsigned add_max(unsigned a, unsigned b, unsigned c) {
    return __viaddmax_s32(static_cast<int>(a), static_cast<int>(b), static_cast<int>(c));
  }
};

/// G of two pairs, biased to stay within 0 to kMostPacked, so that a plain 32-bit sum never carries between the halves.
/// The low half is doubled: a dot product reaches the high one only with an even score, and both use the same scores.
struct Packed {
  static constexpr int kPairs = 2;
  BIOKERN_HOST_DEVICE static int bias(const Shifted& scoring) { return packed_bias(scoring); }
  BIOKERN_HOST_DEVICE static unsigned splat(int value) {
    return (2U * value & 0xFFFFU) | static_cast<unsigned>(value) << 16;
  }
  __device__ static int half(unsigned word, int which) {
    return static_cast<int>(which == 0 ? (word & 0xFFFFU) >> 1 : word >> 16);
  }
  __device__ static unsigned max3(unsigned a, unsigned b, unsigned c) { return __vimax3_u16x2(a, b, c); }
  __device__ static unsigned add_max(unsigned a, unsigned b, unsigned c) { return __viaddmax_u16x2(a, b, c); }
};

/// A scoring with the operands of the inner loop ready. As a kernel's parameters they take no reads of registers, of
/// which that loop is shorter than of arithmetic.
struct Scoring : Shifted {
  template <class Cell>
  [[nodiscard]] static Scoring of(const Shifted& scoring) {
    const int opening = scoring.open + (scoring.local ? scoring.extend : 0);
    return {scoring, Cell::splat(-opening), 0 - Cell::splat(opening), Cell::splat(-scoring.extend),
            Cell::splat(Cell::bias(scoring))};
  }

  /// For each half, and for a plain sum of both.
  unsigned minus_open;
  unsigned minus_open_whole;
  unsigned minus_extend;
  unsigned zero;
  /// For a dot product that picks one byte.
  int picks[4] = {1, 1 << 8, 1 << 16, 1 << 24};
};

/// A pair as a thread sees it. One without rows and columns fills an idle place.
struct Operand {
  const Code* query;
  const Code* target;
  int rows;
  int columns;
  FinishKey* finish;
  /// The columns before `target`, which a band skips.
  int skipped = 0;

  __device__ static Operand of(const Problem& problem, unsigned index) {
    return of(problem, {index, problem.pairs[index].query, problem.pairs[index].target});
  }
  __device__ static Operand of(const Problem& problem, Pair pair) {
    return {problem.queries.codes + problem.queries.starts[pair.query],
            problem.targets.codes + problem.targets.starts[pair.target], problem.queries.lengths[pair.query],
            problem.targets.lengths[pair.target], problem.finishes + pair.index};
  }
  __device__ static Operand idle(const Problem& problem) {
    return {problem.queries.codes, problem.targets.codes, 0, 0, nullptr};
  }

  /// Four letters of the target from column `j`, a multiple of 4; beyond its end, code 0.
  [[nodiscard]] __device__ unsigned target_word(int j) const {
    return j < columns ? __ldg(reinterpret_cast<const unsigned*>(target + j)) : 0;
  }
  __device__ void offer(FinishKey key) const {
    __builtin_assume(__isGlobal(finish));
    atomicMax(&finish->bits, key.bits);
  }
};

}  // namespace biokern::align::gpu
