// The sliding window over a group of threads: each holds kRowsPerThread rows, one column behind the thread above.
#pragma once

#include "align/cuda/cells.cuh"
#include "align/walk.hpp"

namespace biokern::align::gpu {

/// G of a cell and F of the one below.
struct alignas(8) Edge {
  unsigned value;
  unsigned gap;
};

/// The edge below row 0 in column `j`, from 0.
template <class Cell>
__device__ Edge top_edge(const Shifted& scoring, int j) {
  const unsigned value = Cell::splat(scoring.target_start(j + 1) + Cell::bias(scoring));
  return {value, value - Cell::splat(scoring.open)};
}

/// A pair as a thread sees it. One without rows and columns fills an idle place.
struct Operand {
  const Code* query;
  const Code* target;
  int rows;
  int columns;
  FinishKey* finish;

  __device__ static Operand of(const Problem& problem, unsigned index) {
    const Pair pair = problem.pairs[index];
    return {problem.queries.codes + problem.queries.starts[pair.query],
            problem.targets.codes + problem.targets.starts[pair.target], problem.queries.lengths[pair.query],
            problem.targets.lengths[pair.target], problem.finishes + index};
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

/// One thread's share of the Directions of one step: 16 bits for each kind, with the top row in the highest.
template <bool kAffine>
using Share = std::conditional_t<kAffine, unsigned long long, unsigned>;

template <class Cell, bool kAffine, bool kCompares, bool kTrace>
class Strip {
 public:
  static constexpr int kPairs = Cell::kPairs;

  /// `top` is the number of rows above the strip.
  __device__ Strip(const Shifted& scoring, const Operand (&pairs)[kPairs], int top, int group_size)
      : scoring_(scoring),
        pairs_(pairs),
        group_size_(group_size),
        lane_(static_cast<int>(threadIdx.x) & (group_size - 1)),
        top_(top + lane_ * kRowsPerThread) {
    uint4 letters[kPairs];
#pragma unroll
    for (int p = 0; p < kPairs; ++p) {
      letters[p] = top_ < pairs[p].rows ? __ldg(reinterpret_cast<const uint4*>(pairs[p].query + top_)) : uint4{};
    }
#pragma unroll
    for (int r = 0; r < kRowsPerThread; ++r) {
      values_[r] = border(scoring.query_start, top_ + r + 1);
      deleting_[r] = values_[r] - Cell::splat(scoring.open);
      query_[r] = 0;
#pragma unroll
      for (int p = 0; p < kPairs; ++p) {
        const unsigned word = r < 4 ? letters[p].x : r < 8 ? letters[p].y : r < 12 ? letters[p].z : letters[p].w;
        const unsigned code = word >> (r % 4 * 8) & 0xFFU;
        query_[r] |=
            (kCompares ? code * (kPairs == 2 ? 0x0101U : 0x01010101U) : ScoreTable::row_offset(code, scoring.letters))
            << (16 * p);
      }
    }
    corner_ = border(scoring.query_start, top_);
  }

  /// Slides over `columns`. At each step t, all threads call `link.receive(t)`, which gives the first of them the edge
  /// above column t. Then the last calls `link.send` with its own. `directions` is this thread's share of step 0.
  template <class Link>
  __device__ void slide(int columns, Link link, Share<kAffine>* directions) {
    if (top_ == 0) offer_borders();
    int watch = columns;
    bool has_last_row = false;
#pragma unroll
    for (int p = 0; p < kPairs; ++p) {
      if (has_finish_in_column(p)) watch = min(watch, pairs_[p].columns - 1);
      has_last_row |= has_finish_in_row(p);
    }
    // Between the ramp and the first last column, every thread has a column to fill and little to look out for.
    const int steady_end = __reduce_min_sync(kWholeWarp, watch) & ~3;
    const bool watches_row = __reduce_or_sync(kWholeWarp, has_last_row ? 1 : 0) != 0;
    const int steps = columns + group_size_ - 1;
#pragma unroll 1
    for (int t = 0; t < steps; ++t) {
      if (t == group_size_ && t < steady_end) {
        watches_row ? slide_steadily<true>(steady_end, link, directions)
                    : slide_steadily<false>(steady_end, link, directions);
        t = steady_end;
      }
      const Edge above = take_edge(link, t);
      const int j = t - lane_;
      if (static_cast<unsigned>(j) >= static_cast<unsigned>(columns)) continue;
      unsigned words[kPairs];
#pragma unroll
      for (int p = 0; p < kPairs; ++p) words[p] = j < pairs_[p].columns ? __ldg(pairs_[p].target + j) : 0;
      fill_column(above, words, 0, kTrace ? directions + Index{t} * kWarpSize : nullptr);
      if (lane_ == group_size_ - 1) link.send(j, below_);
#pragma unroll
      for (int p = 0; p < kPairs; ++p) {
        const int rest = pairs_[p].columns - 1 - j;
        if (rest == 0 ? has_finish_in_column(p) : rest > 0 && has_finish_in_row(p)) look_for_finish(p, j + 1);
      }
    }
  }

 private:
  template <class Link>
  __device__ Edge take_edge(Link& link, int t) const {
    const Edge incoming = link.receive(t);
    const Edge above{__shfl_up_sync(kWholeWarp, below_.value, 1),
                     kAffine ? __shfl_up_sync(kWholeWarp, below_.gap, 1) : 0};
    return {lane_ == 0 ? incoming.value : above.value, lane_ == 0 ? incoming.gap : above.gap};
  }

  /// The steps from `group_size_` to `end`, four at a time and without a branch.
  template <bool kWatchesRow, class Link>
  __device__ void slide_steadily(int end, Link& link, Share<kAffine>* directions) {
    int aligned = (group_size_ - lane_) & ~3;
    const int misalignment = 8 * (-lane_ & 3);
    unsigned low[kPairs];
    unsigned high[kPairs];
    FinishKey best[kPairs] = {};
#pragma unroll
    for (int p = 0; p < kPairs; ++p) {
      low[p] = pairs_[p].target_word(aligned);
      high[p] = pairs_[p].target_word(aligned + 4);
    }
#pragma unroll 1
    for (int first = group_size_; first < end; first += 4, aligned += 4) {
      unsigned words[kPairs];
#pragma unroll
      for (int p = 0; p < kPairs; ++p) {
        words[p] = __funnelshift_r(low[p], high[p], misalignment);
        low[p] = high[p];
        high[p] = pairs_[p].target_word(aligned + 8);
      }
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        fill_column(take_edge(link, first + k), words, k,
                    kTrace ? directions + (Index{first} + k) * kWarpSize : nullptr);
        if (lane_ == group_size_ - 1) link.send(first + k - lane_, below_);
#pragma unroll
        for (int p = 0; kWatchesRow && p < kPairs; ++p) {
          const int j = first + k - lane_ + 1;
          best[p].bits = max(best[p].bits, FinishKey::in_last_row(last_row_value(p, j), j).bits);
        }
      }
    }
#pragma unroll
    for (int p = 0; kWatchesRow && p < kPairs; ++p) {
      if (has_finish_in_row(p)) pairs_[p].offer(best[p]);
    }
  }

  /// Whether the finish of pair `p` may be among this thread's cells of its last row, or of its last column.
  [[nodiscard]] __device__ bool has_finish_in_row(int p) const {
    return has_row(pairs_[p].rows) && !scoring_.is_charged(scoring_.target_end);
  }
  [[nodiscard]] __device__ bool has_finish_in_column(int p) const {
    return has_row(pairs_[p].rows) || (top_ < pairs_[p].rows && !scoring_.is_charged(scoring_.query_end));
  }

  /// G with its overhang, for the last row of pair `p` in the latest column, `j`.
  [[nodiscard]] __device__ int last_row_value(int p, int j) const {
    // A tree of choices by the bits of the row, since indexing would move the rows out of registers.
    const int row = pairs_[p].rows - top_ - 1;
    const auto of_four = [row](unsigned a, unsigned b, unsigned c, unsigned d, int shift) {
      const bool odd = (row >> shift & 1) != 0;
      return (row >> shift & 2) != 0 ? (odd ? d : c) : (odd ? b : a);
    };
    const auto from = [&](int r) { return of_four(values_[r], values_[r + 1], values_[r + 2], values_[r + 3], 0); };
    static_assert(kRowsPerThread == 16);
    const unsigned word = of_four(from(0), from(4), from(8), from(12), 2);
    return Cell::half(word, p) - Cell::bias(scoring_) + scoring_.target_end(pairs_[p].columns - j);
  }

  [[nodiscard]] __device__ unsigned border(Overhang overhang, int length) const {
    return Cell::splat(overhang(length) + Cell::bias(scoring_));
  }
  [[nodiscard]] __device__ bool has_row(int row) const {
    return static_cast<unsigned>(row - top_ - 1) < kRowsPerThread;
  }

  __device__ void offer_borders() const {
#pragma unroll
    for (int p = 0; p < kPairs; ++p) {
      const Operand& pair = pairs_[p];
      if (pair.rows == 0) continue;
      const auto right =
          FinishKey::in_last_column(scoring_.target_start(pair.columns) + scoring_.query_end(pair.rows), 0);
      const auto down = FinishKey::in_last_row(scoring_.query_start(pair.rows) + scoring_.target_end(pair.columns), 0);
      pair.offer({max(right.bits, down.bits)});
    }
  }

  /// The column's letters are byte `k` of `words`.
  __device__ void fill_column(Edge above, const unsigned (&words)[kPairs], int k, Share<kAffine>* directions) {
    const unsigned minus_open = Cell::splat(-scoring_.open);
    const unsigned match = scoring_.match * Cell::splat(1);
    const unsigned loss = scoring_.mismatch - scoring_.match;
    const unsigned letters = __byte_perm(words[0], words[kPairs - 1], 0x4400 + k * 0x1111);
    unsigned columns[kPairs];
#pragma unroll
    for (int p = 0; p < kPairs; ++p)
      columns[p] = __dp4a(words[p], ScoreTable::kColumnBytes << (8 * k), ScoreTable::own_bank());
    unsigned diagonal = corner_;
    corner_ = above.value;
    unsigned bits[direction_bits(true)] = {};
    // Appends whether a exceeds b, which is the sign of their difference.
    const auto record = [&](Direction which, unsigned a, unsigned b) {
      bits[which] = __funnelshift_l(b - a, bits[which], 1);
    };
#pragma unroll
    for (int r = 0; r < kRowsPerThread; ++r) {
      unsigned paired = diagonal;
      if constexpr (kCompares) {
        paired += Cell::unequal(query_[r], letters) * loss + match;
      } else if constexpr (kPairs == 1) {
        paired += ScoreTable::at(query_[r] + columns[0]);
      } else {
        // A dot product picks one half and adds it, away from the unit that the maxima keep busy.
        paired += ScoreTable::at(__dp2a_lo(query_[r], 0x0001U, columns[0]));
        paired += ScoreTable::at(__dp2a_lo(query_[r], 0x0100U, columns[1])) * 0x10000U;
      }
      diagonal = values_[r];
      const unsigned inserting = kAffine ? above.gap : above.value;
      const unsigned best = Cell::max3(paired, kAffine ? deleting_[r] : values_[r], inserting);
      if constexpr (kTrace) {
        record(not_diagonal, best, paired);
        record(not_insertion, best, inserting);
        if (kAffine) record(insertion_continues, inserting, best + minus_open);
        if (kAffine) record(deletion_continues, deleting_[r], best + minus_open);
      }
      if constexpr (kAffine) {
        above.gap = Cell::add_max(best, minus_open, inserting);
        deleting_[r] = Cell::add_max(best, minus_open, deleting_[r]);
      }
      above.value = values_[r] = best;
    }
    if constexpr (kTrace) {
      *directions = static_cast<Share<kAffine>>(static_cast<unsigned long long>(bits[2] | bits[3] << 16) << 32 |
                                                bits[0] | bits[1] << 16);
    }
    below_ = {above.value, kAffine ? above.gap : above.value};
  }

  /// Offers this thread's cells of column `j` that lie in the last row or column of pair `p`.
  __device__ void look_for_finish(int p, int j) {
    const Operand& pair = pairs_[p];
    const int last = pair.rows - top_ - 1;
    const int bias = Cell::bias(scoring_);
    if (j == pair.columns && !scoring_.is_charged(scoring_.query_end)) {
      int best = INT32_MIN;
      int place = 0;
#pragma unroll
      for (int r = 0; r < kRowsPerThread; ++r) {
        const int value = Cell::half(values_[r], p) + scoring_.query_end(last - r);
        if (r <= last && value >= best) {
          best = value;
          place = r;
        }
      }
      pair.offer(FinishKey::in_last_column(best - bias, top_ + place + 1));
      return;
    }
    const int value = last_row_value(p, j);
    pair.offer(j == pair.columns ? FinishKey::in_last_column(value, pair.rows) : FinishKey::in_last_row(value, j));
  }

  const Shifted& scoring_;
  const Operand (&pairs_)[kPairs];
  int group_size_;
  int lane_;
  /// The number of rows above this thread's.
  int top_;
  /// G above and left of the first row's next cell.
  unsigned corner_;
  /// The lower edge of this thread's latest column.
  Edge below_{};
  unsigned values_[kRowsPerThread];
  unsigned deleting_[kRowsPerThread];
  /// Each pair's part holds its code in every byte, or the offset of its row in the ScoreTable.
  unsigned query_[kRowsPerThread];
};

/// The next piece of work for the calling warp.
__device__ inline unsigned take_ticket(unsigned* counter) {
  const unsigned ticket = threadIdx.x % kWarpSize == 0 ? atomicAdd(counter, 1) : 0;
  return __shfl_sync(kWholeWarp, ticket, 0);
}

/// The instance of a kernel template for `scoring`: `pick` takes whether it is affine, and whether it compares.
template <class Pick>
auto kernel_for(const Shifted& scoring, Pick pick) {
  constexpr std::true_type kYes;
  constexpr std::false_type kNo;
  if (scoring.is_affine()) return scoring.compares ? pick(kYes, kYes) : pick(kYes, kNo);
  return scoring.compares ? pick(kNo, kYes) : pick(kNo, kNo);
}

[[nodiscard]] inline std::size_t table_bytes(const Shifted& scoring) {
  return scoring.compares ? 0 : ScoreTable::row_offset(round_up(scoring.letters, 2), scoring.letters);
}

}  // namespace biokern::align::gpu
