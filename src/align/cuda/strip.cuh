// The sliding window over a group of threads: each holds kRowsPerThread rows, one column behind the thread above.
#pragma once

#include "align/cuda/scores.cuh"

namespace biokern::align::gpu {

/// G of a cell and F of the one below.
struct alignas(8) Edge {
  unsigned value;
  unsigned gap;
};

enum class Recurrence : std::uint8_t {
  linear,
  affine,
  /// Cells hold H itself. In every other row a gap opens at no less than 0, which is a floor for that row and the next.
  local,
  /// The same where extending a gap costs 1, as in most searches. A maximum takes a literal, but no parameter.
  local_by_one,
};

/// G outside a band, in 32 bits.
inline constexpr unsigned kOutside = static_cast<unsigned>(-(1 << 29));

/// The edge below row 0 in column `j`, from 0.
template <class Cell>
__device__ Edge top_edge(const Shifted& scoring, int j) {
  const unsigned value = Cell::splat((scoring.local ? 0 : scoring.target_start(j + 1)) + Cell::bias(scoring));
  return {value, value - Cell::splat(scoring.open)};
}

template <class Scores, Recurrence kRecurrence, bool kTrace>
class Strip {
 public:
  using Cell = typename Scores::Cell;
  static constexpr int kPairs = Cell::kPairs;
  static constexpr bool kAffine = kRecurrence != Recurrence::linear;
  static constexpr bool kLocal = kRecurrence >= Recurrence::local;

  /// `top` is the number of rows above the strip. Where columns are skipped, `corner` is G above the last of those.
  __device__ Strip(const Scoring& scoring, const Operand (&pairs)[kPairs], int top, int group_size,
                   bool shares_query = false, unsigned corner = 0)
      : scoring_(scoring),
        pairs_(pairs),
        group_size_(group_size),
        lane_(static_cast<int>(threadIdx.x) & (group_size - 1)),
        top_(top + lane_ * kRowsPerThread),
        scores_(scoring, pairs, top_, shares_query) {
    const bool skips = kPairs == 1 && pairs[0].skipped > 0;
#pragma unroll
    for (int r = 0; r < kRowsPerThread; ++r) {
      values_[r] = skips ? kOutside : border(top_ + r + 1);
      deleting_[r] = values_[r] - Cell::splat(kLocal ? 0 : scoring.open);
    }
    corner_ = !skips ? border(top_) : lane_ == 0 ? corner : kOutside;
  }

  /// Slides over `columns`. At each step t, all threads call `link.receive(t)`, which gives the first of them the edge
  /// above column t. Then the last calls `link.send` with its own. `directions` is this thread's share of step 0.
  template <class Link>
  __device__ void slide(int columns, Link link, Share<kAffine>* directions) {
    if (!kLocal && top_ == 0) offer_borders();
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
        !kLocal&& watches_row ? slide_steadily<!kLocal>(steady_end, link, directions)
                              : slide_steadily<false>(steady_end, link, directions);
        t = steady_end;
      }
      const Edge above = take_edge(link, t);
      const int j = t - lane_;
      if (static_cast<unsigned>(j) >= static_cast<unsigned>(columns)) continue;
      unsigned words[kPairs];
#pragma unroll
      for (int p = 0; p < kPairs; ++p) words[p] = j < pairs_[p].columns ? __ldg(pairs_[p].target + j) : 0;
      fill_column(above, words, 0, j + 1, kTrace ? directions + Index{t} * kWarpSize : nullptr);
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
        fill_column(take_edge(link, first + k), words, k, first + k - lane_ + 1,
                    kTrace ? directions + (Index{first} + k) * kWarpSize : nullptr);
        if (lane_ == group_size_ - 1) link.send(first + k - lane_, below_);
#pragma unroll
        for (int p = 0; kWatchesRow && p < kPairs; ++p) {
          const int j = first + k - lane_ + 1;
          best[p].bits = max(best[p].bits, FinishKey::in_last_row(last_row_value(p, j), pairs_[p].skipped + j).bits);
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
    return !kLocal && has_row(pairs_[p].rows) && !scoring_.is_charged(scoring_.target_end);
  }
  [[nodiscard]] __device__ bool has_finish_in_column(int p) const {
    return has_row(pairs_[p].rows) || (top_ < pairs_[p].rows && (kLocal || !scoring_.is_charged(scoring_.query_end)));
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

  /// G in column 0.
  [[nodiscard]] __device__ unsigned border(int row) const {
    return Cell::splat((kLocal ? 0 : scoring_.query_start(row)) + Cell::bias(scoring_));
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

  /// The letters of column `j`, from 1, are byte `k` of `words`.
  __device__ void fill_column(Edge above, const unsigned (&words)[kPairs], int k, int j, Share<kAffine>* directions) {
    const unsigned minus_open = scoring_.minus_open;
    const unsigned minus_extend = kRecurrence == Recurrence::local_by_one ? Cell::splat(-1) : scoring_.minus_extend;
    const auto add_score = scores_.column(words, k);
    unsigned peak = peak_;
    unsigned diagonal = corner_;
    corner_ = above.value;
    unsigned bits[direction_bits(true)] = {};
    // Appends whether a exceeds b, which is the sign of their difference.
    const auto record = [&](Direction which, unsigned a, unsigned b) {
      bits[which] = __funnelshift_l(b - a, bits[which], 1);
    };
#pragma unroll
    for (int r = 0; r < kRowsPerThread; ++r) {
      const unsigned paired = add_score(r, diagonal);
      diagonal = values_[r];
      const unsigned inserting = kAffine ? above.gap : above.value;
      const unsigned best = Cell::max3(paired, kAffine ? deleting_[r] : values_[r], inserting);
      if constexpr (kTrace) {
        record(not_diagonal, best, paired);
        record(not_insertion, best, inserting);
        if (kAffine) record(insertion_continues, inserting, best + minus_open);
        if (kAffine) record(deletion_continues, deleting_[r], best + minus_open);
      }
      if constexpr (kLocal) {
        const unsigned opening =
            r % 2 == 0 ? Cell::add_max(best, minus_open, scoring_.zero) : best + scoring_.minus_open_whole;
        above.gap = Cell::add_max(inserting, minus_extend, opening);
        deleting_[r] = Cell::add_max(deleting_[r], minus_extend, opening);
        if (r % 2 == 1) peak = Cell::max3(peak, above.value, best);
      } else if constexpr (kAffine) {
        above.gap = Cell::add_max(best, minus_open, inserting);
        deleting_[r] = Cell::add_max(best, minus_open, deleting_[r]);
      }
      above.value = values_[r] = best;
    }
    if constexpr (kTrace) {
      *directions = static_cast<Share<kAffine>>(static_cast<unsigned long long>(bits[2] | bits[3] << 16) << 32 |
                                                bits[0] | bits[1] << 16);
    }
    if (kLocal && kPairs == 1 && peak != peak_) peak_column_ = j;
    peak_ = peak;
    below_ = {above.value, kAffine ? above.gap : above.value};
  }

  /// Offers this thread's cells of column `j` that lie in the last row or column of pair `p`.
  __device__ void look_for_finish(int p, int j) {
    const Operand& pair = pairs_[p];
    const int last = pair.rows - top_ - 1;
    const int bias = Cell::bias(scoring_);
    if constexpr (kLocal) return pair.offer(FinishKey::local(Cell::half(peak_, p) - bias, peak_column_));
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
    pair.offer(j == pair.columns ? FinishKey::in_last_column(value, pair.rows)
                                 : FinishKey::in_last_row(value, pair.skipped + j));
  }

  const Scoring& scoring_;
  const Operand (&pairs_)[kPairs];
  int group_size_;
  int lane_;
  /// The number of rows above this thread's.
  int top_;
  Scores scores_;
  /// The best local score so far, and in 32 bits the first column that has it.
  unsigned peak_ = 0;
  int peak_column_ = 0;
  /// G above and left of the first row's next cell.
  unsigned corner_;
  /// The lower edge of this thread's latest column.
  Edge below_{};
  unsigned values_[kRowsPerThread];
  unsigned deleting_[kRowsPerThread];
};

/// The next piece of work for the calling warp.
__device__ inline unsigned take_ticket(unsigned* counter) {
  const unsigned ticket = threadIdx.x % kWarpSize == 0 ? atomicAdd(counter, 1) : 0;
  return __shfl_sync(kWholeWarp, ticket, 0);
}

template <Recurrence kRecurrence>
using RecurrenceTag = std::integral_constant<Recurrence, kRecurrence>;

/// Whether 32-bit cells do. The profiles of a protein would leave too little cache for them.
[[nodiscard]] inline bool uses_profiles(const Shifted& scoring) {
  return scoring.letters <= 8 && fits_profiles(scoring);
}

/// The instance of a kernel template for 32-bit cells: `pick` takes tags of the source of scores and of the recurrence.
template <class Pick>
auto kernel_for(const Shifted& scoring, Pick pick) {
  const auto with = [&](auto scores) {
    return scoring.local         ? pick(scores, RecurrenceTag<Recurrence::local>())
           : scoring.is_affine() ? pick(scores, RecurrenceTag<Recurrence::affine>())
                                 : pick(scores, RecurrenceTag<Recurrence::linear>());
  };
  return uses_profiles(scoring) ? with(std::type_identity<Profiled<Wide>>()) : with(std::type_identity<Tabled>());
}

[[nodiscard]] inline std::size_t table_bytes(const Shifted& scoring) {
  return uses_profiles(scoring) ? profile_bytes(scoring, 1) : Tabled::shared_bytes(scoring.letters);
}

}  // namespace biokern::align::gpu
