#include "align/cpu/lanes.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "align/cpu/lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

#include "align/cpu/cell-inl.hpp"
#include "align/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::align::cpu::HWY_NAMESPACE {

/// The rows that one sweep keeps in registers.
constexpr int kRows = 4;

/// The matrices of one group of pairs. Every array holds one vector for each row or column.
template <class T>
class Group {
 public:
  static constexpr int kWidth = kLanes<T>;

  /// Takes the targets of `pairs`, and makes room for queries of up to `most_rows`.
  Group(Job& job, std::span<const Pair> pairs, int most_rows, bool shares_query, Scratch& scratch)
      : job_(job),
        scoring_(*job.shifted),
        scratch_(scratch),
        tables_(scoring_, !shares_query),
        shares_query_(shares_query),
        compares_(!shares_query && std::ranges::all_of(pairs, [&](Pair pair) { return job.compares(pair); })) {
    std::array<Codes, kWidth> targets{};
    for (std::size_t lane = 0; lane < pairs.size(); ++lane) {
      targets[lane] = job.targets[pairs[lane].target];
      has_only_bases_ &=
          std::max(job.queries.largest[pairs[lane].query], job.targets.largest[pairs[lane].target]) < kBases;
      target_letters_ = std::max(target_letters_, job.targets.largest[pairs[lane].target] + 1);
      widths_[lane] = job.columns(pairs[lane]);
      columns_ = std::max(columns_, widths_[lane]);
    }
    const int score_rows = shares_query ? tables_.letters : compares_ ? 0 : kRows;
    // An odd stride keeps the rows of one sweep in different cache sets.
    stride_ = (round_up(columns_, 16) + 1) * Index{kWidth};
    const Index height = round_up(most_rows, 16) * Index{kWidth};
    target_ = scratch.cells.reserve<T>(*scratch.context, (4 + score_rows) * stride_ + 2 * height);
    steps_ = target_ + stride_;
    gaps_ = steps_ + stride_;
    last_row_ = gaps_ + stride_;
    scores_ = last_row_ + stride_;
    query_ = scores_ + score_rows * stride_;
    last_column_ = query_ + height;
    direction_stride_ = Index{columns_ | 1} * direction_bits(scoring_.is_affine()) * kMaskBytes<T>;
    if (job.traces())
      directions_ = scratch.directions.reserve<std::uint8_t>(*scratch.context, most_rows * direction_stride_ + 8);

    transpose<T>(targets, columns_, target_);
    for (Index at = 0; shares_query && at < columns_ * Index{kWidth}; at += kWidth) {
      tables_.spread(hn::Load(kTag, target_ + at), scores_ + at, stride_);
    }
    for (Index at = 0; !shares_query && !compares_ && at < columns_ * Index{kWidth}; at += kWidth) {
      if (!are_compared(hn::Load(kTag, target_ + at))) odd_columns_.push_back(at);
    }
    // The sweep pauses wherever a lane's last column has to be kept.
    if (!scoring_.is_charged(scoring_.query_end)) stops_.assign(widths_.begin(), widths_.begin() + pairs.size());
    stops_.push_back(columns_);
    std::ranges::sort(stops_);
    stops_.erase(std::unique(stops_.begin(), stops_.end()), stops_.end());
  }

  /// `pairs` must have the constructor's targets.
  void align(std::span<const Pair> pairs) {
    std::array<Codes, kWidth> queries{};
    for (std::size_t lane = 0; lane < pairs.size(); ++lane) {
      queries[lane] = job_.queries[pairs[lane].query];
      heights_[lane] = job_.rows(pairs[lane]);
    }
    rows_ = *std::ranges::max_element(heights_);
    shared_query_ = queries.front().data();
    if (!shares_query_) transpose<T>(queries, rows_, query_);
    if (scoring_.is_affine()) {
      job_.traces() ? fill<true, true>() : fill<true, false>();
    } else {
      job_.traces() ? fill<false, true>() : fill<false, false>();
    }
    find_finishes();
    for (std::size_t lane = 0; lane < pairs.size(); ++lane) {
      job_.set_shifted_score(pairs[lane], values_[lane]);
      if (job_.traces()) scoring_.is_affine() ? trace<true>(pairs[lane], lane) : trace<false>(pairs[lane], lane);
    }
  }

 private:
  using PerLane = std::array<int, kWidth>;
  static constexpr hn::ScalableTag<T> kTag{};

  static hn::Mask<hn::ScalableTag<T>> lanes_equal(const PerLane& lengths, int length) {
    HWY_ALIGN T flags[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) flags[lane] = lengths[lane] == length ? -1 : 0;
    return hn::MaskFromVec(hn::Load(kTag, flags));
  }

  [[nodiscard]] bool are_compared(Vector<T> codes) const {
    return scoring_.suits_bands() && hn::AllTrue(kTag, hn::Lt(codes, hn::Set(kTag, scoring_.compared)));
  }

  template <bool kAffine, bool kTrace>
  void fill() {
    for (int j = 0; j < columns_; ++j) {
      const int step = scoring_.target_start.difference(j + 1);
      hn::Store(hn::Set(kTag, step), kTag, steps_ + j * kWidth);
      if (kAffine) hn::Store(hn::Set(kTag, step - scoring_.open), kTag, gaps_ + j * kWidth);
    }
    const bool compares = compares_;
    const bool sweeps_bases = has_only_bases_ && scoring_.top <= 16 && scoring_.is_charged(scoring_.query_end);
    for (int row = 0; row < rows_;) {
      int stop = rows_;
      for (const int height : heights_) stop = std::min(stop, height > row ? height : rows_);
      if constexpr (sizeof(T) == 1 && !kAffine && !kTrace) {
        for (; sweeps_bases && row + 2 * kRows <= stop; row += 2 * kRows) sweep_bases(row);
      }
      for (; row + kRows <= stop; row += kRows) {
        compares ? sweep<kAffine, kTrace, true, kRows>(row) : sweep<kAffine, kTrace, false, kRows>(row);
      }
      for (; row < stop; ++row) compares ? sweep<kAffine, kTrace, true, 1>(row) : sweep<kAffine, kTrace, false, 1>(row);
      const auto ended = lanes_equal(heights_, row);
      for (Index at = 0; at < columns_ * Index{kWidth}; at += kWidth) {
        hn::Store(hn::IfThenElse(ended, hn::Load(kTag, steps_ + at), hn::Load(kTag, last_row_ + at)), kTag,
                  last_row_ + at);
      }
    }
  }

  /// The substitution scores of a row; `slot` tells the rows of one sweep apart.
  HWY_NOINLINE const T* scores_of(int row, int slot) {
    if (shares_query_) return scores_ + shared_query_[row] * stride_;
    HWY_ALIGN T choices[kCodes * kWidth];
    const auto query = hn::Load(kTag, query_ + row * kWidth);
    tables_.spread(query, choices, kWidth);
    T* const scores = scores_ + slot * stride_;
    const T* const target = target_;
    const int letters = target_letters_;
    const Index end = columns_ * Index{kWidth};
    const auto look_up_at = [&](Index at) HWY_ATTR {
      hn::Store(choose<T>(choices, letters, hn::Load(kTag, target + at)), kTag, scores + at);
    };
    if (!are_compared(query)) {
      for (Index at = 0; at < end; at += kWidth) look_up_at(at);
      return scores;
    }
    // A few ambiguous bases should not slow down all the others.
    const auto match = hn::Set(kTag, scoring_.match);
    const auto mismatch = hn::Set(kTag, scoring_.mismatch);
    for (Index at = 0; at < end; at += kWidth)
      hn::Store(hn::IfThenElse(hn::Eq(query, hn::Load(kTag, target + at)), match, mismatch), kTag, scores + at);
    for (const Index at : odd_columns_) look_up_at(at);
    return scores;
  }

  template <bool kAffine, bool kTrace, bool kCompares, int kCount>
  HWY_NOINLINE void sweep(int row) {
    constexpr int kCellBytes = direction_bits(kAffine) * kMaskBytes<T>;
    const T* scores[kCount] = {};
    for (int r = 0; !kCompares && r < kCount; ++r) scores[r] = scores_of(row + r, r);
    const auto open = hn::Set(kTag, scoring_.open);
    const auto match = hn::Set(kTag, scoring_.match);
    const auto mismatch = hn::Set(kTag, scoring_.mismatch);
    Edge<T> left[kCount];
    Vector<T> query[kCount];
    for (int r = 0; r < kCount; ++r) {
      const auto step = hn::Set(kTag, scoring_.query_start.difference(row + r + 1));
      left[r] = {step, hn::Sub(step, open)};
      query[r] = kCompares ? hn::Load(kTag, query_ + (row + r) * kWidth) : open;
    }
    // Local copies: byte stores could alias the members.
    T* const steps = steps_;
    T* const gaps = gaps_;
    const T* const target = target_;
    const Index direction_stride = direction_stride_;
    std::uint8_t* const directions = kTrace ? directions_ + row * direction_stride : nullptr;
    const bool keeps_last_column = !scoring_.is_charged(scoring_.query_end);
    Index j = 0;
    for (const int stop : stops_) {
      for (; j < stop; ++j) {
        const Index at = j * kWidth;
        Edge<T> above{hn::Load(kTag, steps + at), kAffine ? hn::Load(kTag, gaps + at) : open};
        const auto letters = hn::Load(kTag, target + at);
#pragma GCC unroll 4
        for (int r = 0; r < kCount; ++r) {
          const auto s =
              kCompares ? hn::IfThenElse(hn::Eq(query[r], letters), match, mismatch) : hn::Load(kTag, scores[r] + at);
          advance<T, kAffine, kTrace>(s, open, above, left[r],
                                      kTrace ? directions + r * direction_stride + j * kCellBytes : nullptr);
        }
        hn::Store(above.step, kTag, steps + at);
        if (kAffine) hn::Store(above.gap, kTag, gaps + at);
      }
      if (!keeps_last_column) continue;
      const auto ended = lanes_equal(widths_, stop);
#pragma GCC unroll 4
      for (int r = 0; r < kCount; ++r) {
        T* const kept = last_column_ + (row + r) * kWidth;
        hn::Store(hn::IfThenElse(ended, left[r].step, hn::Load(kTag, kept)), kTag, kept);
      }
    }
  }

  /// The commonest sweep, with twice the rows and fewer operations. Four bits compare the bases of two rows with that
  /// of a column. With linear gaps G never falls, so unsigned bytes hold it as its rise over a recent cell above the
  /// rows.
  HWY_NOINLINE void sweep_bases(int row) {
    using Byte = std::uint8_t;
    constexpr int kCount = 2 * kRows;
    const hn::ScalableTag<Byte> d;
    alignas(16) Byte scores[2][16];
    for (int bits = 0; bits < 16; ++bits) {
      scores[0][bits] = static_cast<Byte>(std::max(bits % 4 == 0 ? scoring_.match : scoring_.mismatch, 0));
      scores[1][bits] = static_cast<Byte>(std::max(bits / 4 == 0 ? scoring_.match : scoring_.mismatch, 0));
    }
    const auto beside = [&](const T* low, const T* high) HWY_ATTR {
      const hn::Repartition<std::uint16_t, decltype(d)> words;
      return hn::Or(hn::BitCast(d, hn::Load(kTag, low)),
                    hn::BitCast(d, hn::ShiftLeft<2>(hn::BitCast(words, hn::Load(kTag, high)))));
    };
    auto* const steps = reinterpret_cast<Byte*>(steps_);
    auto* const doubled = reinterpret_cast<Byte*>(gaps_);  // Which linear gaps leave free.
    const Index end = columns_ * Index{kWidth};
    for (Index at = 0; !has_doubled_ && at < end; at += kWidth)
      hn::Store(beside(target_ + at, target_ + at), d, doubled + at);
    has_doubled_ = true;
    HWY_ALIGN Byte query[kRows][kWidth];
    Vector<Byte> left[kCount];
    BIOKERN_UNROLL
    for (int r = 0; r < kCount; ++r) {
      left[r] = hn::Set(d, scoring_.query_start(row + r + 1) - scoring_.query_start(row));
      const T* const letters = query_ + (row + r) * kWidth;
      if (r % 2 == 0) hn::Store(beside(letters, letters + kWidth), d, query[r / 2]);
    }
    const Vector<Byte> tables[] = {hn::LoadDup128(d, scores[0]), hn::LoadDup128(d, scores[1])};
    const Index stretch = (UINT8_MAX / scoring_.top - kCount) * Index{kWidth};
    for (Index at = 0; at < end;) {
      auto corner = hn::Zero(d);
      for (const Index stop = std::min(at + stretch, end); at < stop; at += kWidth) {
        const auto letters = hn::Load(d, doubled + at);
        const auto paired_from = [&](Vector<Byte> diagonal, int r) HWY_ATTR {
          return hn::Add(diagonal, hn::TableLookupBytes(tables[r % 2], hn::Xor(letters, hn::Load(d, query[r / 2]))));
        };
        auto paired = paired_from(corner, 0);
        auto above = corner = hn::Add(corner, hn::Load(d, steps + at));
        BIOKERN_UNROLL
        for (int r = 0; r < kCount; ++r) {
          above = hn::Max(hn::Max(paired, left[r]), above);
          paired = r + 1 < kCount ? paired_from(left[r], r + 1) : hn::Sub(above, left[r]);
          left[r] = above;
        }
        hn::Store(paired, d, steps + at);
      }
      BIOKERN_UNROLL
      for (auto& value : left) value = hn::Sub(value, corner);
    }
  }

  /// Sums the differences along each lane's last row or column, and keeps the last best place for its overhang.
  HWY_NOINLINE static void scan(const T* differences, PerLane sums, const PerLane lengths, Overhang end, bool charged,
                                PerLane& best_values, PerLane& best_places) {
    const int longest = *std::ranges::max_element(lengths);
    PerLane values{};
    PerLane places{};
    for (int lane = 0; lane < kWidth; ++lane) values[lane] = sums[lane] + end(lengths[lane]);
    for (int k = 1; k <= longest; ++k, differences += kWidth) {
      for (int lane = 0; lane < kWidth; ++lane) sums[lane] += differences[lane] & -static_cast<int>(k <= lengths[lane]);
      for (int lane = 0; !charged && lane < kWidth; ++lane) {
        const int rest = lengths[lane] - k;
        const int value = sums[lane] + rest * end.slope - (rest == 0 ? 0 : end.step);
        const bool better = (rest >= 0) & (value >= values[lane]);
        values[lane] = better ? value : values[lane];
        places[lane] = better ? k : places[lane];
      }
    }
    best_values = charged ? sums : values;
    best_places = charged ? lengths : places;
  }

  void find_finishes() {
    PerLane border{};
    for (int lane = 0; lane < kWidth; ++lane) border[lane] = scoring_.query_start(heights_[lane]);
    scan(last_row_, border, widths_, scoring_.target_end, scoring_.is_charged(scoring_.target_end), values_,
         finish_columns_);
    finish_rows_ = heights_;
    if (scoring_.is_charged(scoring_.query_end)) return;
    PerLane values{};
    PerLane rows{};
    for (int lane = 0; lane < kWidth; ++lane) border[lane] = scoring_.target_start(widths_[lane]);
    scan(last_column_, border, heights_, scoring_.query_end, false, values, rows);
    for (int lane = 0; lane < kWidth; ++lane) {
      if (values[lane] < values_[lane]) continue;
      values_[lane] = values[lane];
      finish_rows_[lane] = rows[lane];
      finish_columns_[lane] = widths_[lane];
    }
  }

  template <bool kAffine>
  HWY_FLATTEN void trace(Pair pair, std::size_t lane) {
    Run* const end = scratch_.runs_end(rows_ + columns_);
    Walk walk(end, heights_[lane], widths_[lane], finish_rows_[lane], finish_columns_[lane]);
    const auto cell = [first = directions_ + lane / 8, bit = lane % 8, stride = direction_stride_](int i, int j) {
      const std::uint8_t* bytes = first + i * stride + j * Index{direction_bits(kAffine) * kMaskBytes<T>};
      return [bytes, bit](Direction which) -> bool { return bytes[which * kMaskBytes<T>] >> bit & 1; };
    };
    walk.follow<kAffine>(job_.queries[pair.query].data(), job_.targets[pair.target].data(), 0, cell);
    job_.cigars->copy(pair.index, {walk.close(), end});
  }

  Job& job_;
  const Shifted& scoring_;
  Scratch& scratch_;
  Tables<T> tables_;
  bool shares_query_;
  bool compares_;
  bool has_only_bases_ = compares_;
  bool has_doubled_ = false;
  const Code* shared_query_ = nullptr;
  int rows_ = 0;
  int columns_ = 0;
  PerLane heights_{};
  PerLane widths_{};
  std::vector<int> stops_;
  /// The targets' codes are below this.
  int target_letters_ = 0;
  /// Where some lane has a letter that is not just compared.
  std::vector<Index> odd_columns_;
  Index stride_ = 0;
  T* query_;
  T* target_;
  T* steps_;
  T* gaps_;
  T* scores_;
  T* last_row_;
  T* last_column_;
  Index direction_stride_ = 0;
  std::uint8_t* directions_ = nullptr;
  PerLane values_{};
  PerLane finish_rows_{};
  PerLane finish_columns_{};
};

template <class T>
void align_group(Job& job, std::span<const Pair> pairs, std::span<const std::uint32_t> shared_queries,
                 Scratch& scratch) {
  int rows = 0;
  for (const Pair pair : pairs) rows = std::max(rows, job.rows(pair));
  for (const std::uint32_t query : shared_queries) rows = std::max(rows, job.queries.lengths[query]);
  const auto has_first_query = [&](Pair pair) { return pair.query == pairs.front().query; };
  const bool shares_query =
      !shared_queries.empty() || (!job.shifted->compares && std::ranges::all_of(pairs, has_first_query));
  Group<T> group(job, pairs, rows, shares_query, scratch);
  if (shared_queries.empty()) group.align(pairs);
  std::vector<Pair> row(pairs.begin(), pairs.end());
  for (const std::uint32_t query : shared_queries) {
    for (Pair& pair : row)
      pair = {static_cast<std::uint32_t>(query * job.targets.size() + pair.target), query, pair.target};
    group.align(row);
  }
}

void align_lanes(Job& job, std::span<const Pair> pairs, std::span<const std::uint32_t> shared_queries,
                 Scratch& scratch) {
  (job.shifted->fits_bytes() ? align_group<std::int8_t> : align_group<std::int16_t>)(job, pairs, shared_queries,
                                                                                     scratch);
}

int byte_lanes() { return kLanes<std::int8_t>; }

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::align::cpu {

HWY_EXPORT(align_lanes);
HWY_EXPORT(byte_lanes);

int vector_bytes() { return HWY_DYNAMIC_DISPATCH(byte_lanes)(); }

int lane_count(const Shifted& scoring) { return vector_bytes() / (scoring.fits_bytes() ? 1 : 2); }

void align_in_lanes(Job& job, std::span<const Pair> pairs, Scratch& scratch) {
  HWY_DYNAMIC_DISPATCH(align_lanes)(job, pairs, {}, scratch);
}

void align_in_lanes(Job& job, std::span<const std::uint32_t> queries, std::span<const std::uint32_t> targets,
                    Scratch& scratch) {
  std::vector<Pair> pairs;
  pairs.reserve(targets.size());
  for (const std::uint32_t target : targets) pairs.push_back({0, queries.front(), target});
  HWY_DYNAMIC_DISPATCH(align_lanes)(job, pairs, queries, scratch);
}

}  // namespace biokern::align::cpu
#endif
