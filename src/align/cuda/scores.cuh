// Where a thread gets the substitution scores of its rows. Each source has the same members: `prepare` is called by the
// whole block, the constructor for each strip, and `column` for byte k of each pair's word of target letters.
#pragma once

#include "align/cuda/cells.cuh"

namespace biokern::align::gpu {

/// The letters of a thread's rows, which start below `top`.
class RowLetters {
 public:
  __device__ RowLetters(const Operand& pair, int top)
      : words_(top < pair.rows ? __ldg(reinterpret_cast<const uint4*>(pair.query + top)) : uint4{}),
        count_(pair.rows - top) {}

  [[nodiscard]] __device__ unsigned operator[](int r) const { return word_of(words_, r / 4) >> (r % 4 * 8) & 0xFFU; }
  /// The same, with `padding` below the query's end.
  [[nodiscard]] __device__ unsigned padded(int r, unsigned padding) const { return r < count_ ? (*this)[r] : padding; }

  __device__ static unsigned word_of(uint4 words, int i) {
    return i == 0 ? words.x : i == 1 ? words.y : i == 2 ? words.z : words.w;
  }

 private:
  uint4 words_;
  int count_;
};

/// The score of two codes. The query's code `letters` is for padding, which must never raise a local score.
__device__ inline int score_of(const Shifted& scoring, int query, int target) {
  if (query >= scoring.letters || target >= scoring.letters) return -1;
  return scoring.local ? scoring.unshifted(query, target) : scoring.s[query][target];
}

__device__ inline unsigned shared_address() {
  extern __shared__ __align__(16) std::byte shared[];
  return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

template <class T>
__device__ T& shared_at(unsigned address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

/// Scores of 16 bits, in shared memory with a copy in each bank so that no two threads collide.
class Tabled {
 public:
  using Cell = Wide;

  [[nodiscard]] static std::size_t shared_bytes(int letters) { return row_offset(round_up(letters + 1, 2), letters); }

  __device__ static void prepare(const Shifted& scoring) {
    const int letters = scoring.letters;
    for (int entry = static_cast<int>(threadIdx.x / kWarpSize); entry < (letters + 1) * letters;
         entry += static_cast<int>(blockDim.x / kWarpSize)) {
      shared_at<std::int16_t>(row_offset(entry / letters, letters) + entry % letters * kColumnBytes + own_bank()) =
          static_cast<std::int16_t>(score_of(scoring, entry / letters, entry % letters));
    }
    __syncthreads();
  }

  __device__ Tabled(const Shifted& scoring, const Operand (&pairs)[1], int top, bool /*shares_query*/) {
    const RowLetters letters(pairs[0], top);
#pragma unroll
    for (int r = 0; r < kRowsPerThread; ++r) rows_[r] = row_offset(letters.padded(r, scoring.letters), scoring.letters);
  }

  [[nodiscard]] __device__ auto column(const unsigned (&words)[1], int k) const {
    return [this, at = __dp4a(words[0], kColumnBytes << (8 * k), own_bank())](int r, unsigned diagonal) {
      return diagonal + shared_at<std::int16_t>(rows_[r] + at);
    };
  }

 private:
  static constexpr unsigned kColumnBytes = kWarpSize * 4;

  /// Two rows share each word.
  __host__ __device__ static unsigned row_offset(unsigned code, int letters) {
    return code / 2 * letters * kColumnBytes + code % 2 * 2;
  }
  __device__ static unsigned own_bank() { return shared_address() + threadIdx.x % kWarpSize * 4; }

  unsigned rows_[kRowsPerThread];
};

/// Scores that fit a byte. Each thread keeps, in shared memory, one for each of its rows and each letter of a target,
/// so one load serves a whole column. A dot product picks a byte and adds it to a cell, or to one half of a packed one,
/// on another unit than the one that the maxima keep busy.
template <class Kind>
class Profiled {
 public:
  using Cell = Kind;
  static constexpr int kPairs = Cell::kPairs;

  __device__ static void prepare(const Shifted& scoring) {
    for (int i = static_cast<int>(threadIdx.x); i < kProfileTableBytes; i += static_cast<int>(blockDim.x))
      shared_at<std::int8_t>(shared_address() + i) =
          static_cast<std::int8_t>(kPairs * score_of(scoring, i / 32, i % 32));
    __syncthreads();
  }

  __device__ Profiled(const Scoring& scoring, const Operand (&pairs)[kPairs], int top, bool shares_query)
      : scoring_(scoring) {
#pragma unroll
    for (int p = 0; p < kPairs; ++p) {
      starts_[p] = shared_address() + kProfileTableBytes + threadIdx.x * kRowsPerThread +
                   (shares_query ? 0 : p * scoring.letters * kProfileLetterBytes);
      if (p == 0 || !shares_query) build(scoring.letters, RowLetters(pairs[p], top), starts_[p]);
    }
  }

  [[nodiscard]] __device__ auto column(const unsigned (&words)[kPairs], int k) const {
    const auto load = [&](int p) { return shared_at<uint4>(add_byte(starts_[p], words[p], k, kProfileLetterBytes)); };
    return [this, low = load(0), high = load(kPairs - 1)](int r, unsigned diagonal) {
      const unsigned sum =
          __dp4a(static_cast<int>(RowLetters::word_of(low, r / 4)), scoring_.picks[r % 4], static_cast<int>(diagonal));
      return kPairs == 1 ? sum : add_byte(sum, RowLetters::word_of(high, r / 4), r % 4, 0x8000);
    };
  }

 private:
  /// `sum` plus `factor` times the signed byte `k` of `bytes`.
  __device__ static unsigned add_byte(unsigned sum, unsigned bytes, int k, unsigned factor) {
    unsigned result = 0;
    if (k < 2) {  // NOLINT(bugprone-branch-clone): the instructions differ.
      asm("dp2a.lo.u32.s32 %0, %1, %2, %3;" : "=r"(result) : "r"(factor << 16 * (k % 2)), "r"(bytes), "r"(sum));
    } else {
      asm("dp2a.hi.u32.s32 %0, %1, %2, %3;" : "=r"(result) : "r"(factor << 16 * (k % 2)), "r"(bytes), "r"(sum));
    }
    return result;
  }

  /// Reads four letters' scores for each row, and transposes them four rows at a time.
  __device__ static void build(int letters, const RowLetters& rows, unsigned start) {
    unsigned addresses[kRowsPerThread];
#pragma unroll
    for (int r = 0; r < kRowsPerThread; ++r) addresses[r] = shared_address() + 32 * rows.padded(r, letters);
#pragma unroll 1
    for (int first = 0; first < letters; first += 4) {
      unsigned words[4][4];
#pragma unroll
      for (int w = 0; w < 4; ++w) {
        const auto row = [&](int r) { return shared_at<unsigned>(addresses[4 * w + r] + first); };
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          const unsigned upper = __byte_perm(row(0), row(1), half == 0 ? 0x5140 : 0x7362);
          const unsigned lower = __byte_perm(row(2), row(3), half == 0 ? 0x5140 : 0x7362);
          words[2 * half][w] = __byte_perm(upper, lower, 0x5410);
          words[2 * half + 1][w] = __byte_perm(upper, lower, 0x7632);
        }
      }
#pragma unroll
      for (int b = 0; b < 4; ++b) {
        if (first + b < letters)
          shared_at<uint4>(start + (first + b) * kProfileLetterBytes) = {words[b][0], words[b][1], words[b][2],
                                                                         words[b][3]};
      }
    }
  }

  const Scoring& scoring_;
  unsigned starts_[kPairs];
};

}  // namespace biokern::align::gpu
