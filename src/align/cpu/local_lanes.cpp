// The lanes hold H itself, with their lowest value for 0: saturation is then Smith and Waterman's floor.
#include "align/cpu/local_lanes.hpp"

#include <algorithm>
#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "align/cpu/local_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

#include "align/cpu/cell-inl.hpp"
#include "align/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::align::cpu::HWY_NAMESPACE {

/// The columns that one sweep down the query keeps in registers.
constexpr int kColumns = 4;
/// Follows the end of a sequence. No letter has this code, and it never scores.
constexpr int kPadding = kCodes - 1;

/// Where a sweep gets its substitution scores.
enum class Source : std::uint8_t { shared_query, comparison, own_queries };

template <class T>
class LocalGroup {
 public:
  LocalGroup(Job& job, std::span<const Pair> pairs, Scratch& scratch)
      : job_(job), scoring_(*job.shifted), pairs_(pairs) {
    std::array<Codes, kWidth> queries{};
    std::array<Codes, kWidth> targets{};
    bool shares_query = true;
    bool compares = scoring_.mismatch <= 2 * scoring_.extend;
    for (std::size_t lane = 0; lane < pairs.size(); ++lane) {
      queries[lane] = job.queries[pairs[lane].query];
      targets[lane] = job.targets[pairs[lane].target];
      rows_ = std::max(rows_, job.rows(pairs[lane]));
      columns_ = std::max(columns_, job.columns(pairs[lane]));
      letters_ = std::max(letters_, job.queries.largest[pairs[lane].query] + 1);
      shares_query &= pairs[lane].query == pairs[0].query;
      compares &= job.compares(pairs[lane]);
    }
    source_ = shares_query ? Source::shared_query : compares ? Source::comparison : Source::own_queries;
    const Index height = round_up(rows_, 16) * Index{kWidth};
    edges_ = scratch.cells.reserve<T>(*scratch.context, 3 * height + round_up(columns_, 16) * Index{kWidth});
    query_ = edges_ + 2 * height;
    target_ = query_ + height;
    std::fill_n(edges_, 2 * height, kZero);
    interleave(targets, columns_, kPadding, target_);
    if (!shares_query) interleave(queries, rows_, kPadding + 1, query_);
    for (int a = 0; source_ != Source::comparison && a < round_up(letters_, 4); ++a) {
      std::ranges::fill(tables_[a], kZero);
      for (int b = 0; a < letters_ && b < scoring_.letters; ++b)
        tables_[a][b] = static_cast<T>(scoring_.unshifted(a, b));
    }
  }

  void score(std::vector<Pair>& overflowed) {
    constexpr T kFull = std::numeric_limits<T>::max();
    hn::Store(hn::Set(kTag, kZero), kTag, best_);
    const auto sweep = job_.locates() ? sweep_for<true>() : sweep_for<false>();
    bool gives_up = false;
    for (int column = 0; column < columns_ && !gives_up; column += kColumns) {
      (this->*sweep)(column);
      // Wider lanes are half as many, so finishing the others here would save nothing.
      gives_up = 2 * hn::CountTrue(kTag, hn::Eq(hn::Load(kTag, best_), hn::Set(kTag, kFull))) > pairs_.size();
    }
    for (std::size_t lane = 0; lane < pairs_.size(); ++lane) {
      if (gives_up || best_[lane] == kFull) {
        overflowed.push_back(pairs_[lane]);
      } else {
        job_.set_local_score(pairs_[lane], best_[lane] - kZero, ends_[lane]);
      }
    }
  }

 private:
  static constexpr int kWidth = kLanes<T>;
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr T kZero = std::numeric_limits<T>::min();

  void interleave(const std::array<Codes, kWidth>& sequences, int length, T padding, T* out) const {
    transpose<T>(sequences, length, out);
    for (int lane = 0; lane < kWidth; ++lane) {
      for (Index k = std::ssize(sequences[lane]); k < round_up(length, kColumns); ++k) out[k * kWidth + lane] = padding;
    }
  }

  template <bool kLocates>
  [[nodiscard]] auto sweep_for() const {
    return source_ == Source::shared_query ? &LocalGroup::sweep<Source::shared_query, kLocates>
           : source_ == Source::comparison ? &LocalGroup::sweep<Source::comparison, kLocates>
                                           : &LocalGroup::sweep<Source::own_queries, kLocates>;
  }

  template <Source kSource, bool kLocates>
  void sweep(int column) {
    constexpr int kPeaks = kLocates ? kColumns : 1;
    // For each column, its scores against every letter of a query.
    HWY_ALIGN T profile[kColumns][kCodes * kWidth];
    const T* const target = target_ + Index{column} * kWidth;
    const int letters = letters_;
    for (int a = 0;
         kSource != Source::comparison && a < (kSource == Source::own_queries ? round_up(letters, 4) : letters); ++a) {
      BIOKERN_UNROLL
      for (int c = 0; c < kColumns; ++c)
        hn::Store(look_up(tables_[a], hn::Load(kTag, target + c * kWidth)), kTag, profile[c] + a * kWidth);
    }
    const auto open = hn::Set(kTag, scoring_.open + scoring_.extend);
    const auto extend = hn::Set(kTag, scoring_.extend);
    const auto match = hn::Set(kTag, scoring_.unshifted(0, 0));
    const auto mismatch = hn::Set(kTag, scoring_.unshifted(0, 1));
    const auto zero = hn::Set(kTag, kZero);
    // H above and left of each column's next cell, and its F.
    Vector<T> diagonal[kColumns] = {zero, zero, zero, zero};
    Vector<T> inserting[kColumns] = {zero, zero, zero, zero};
    Vector<T> peaks[kPeaks];
    for (auto& peak : peaks) peak = hn::Load(kTag, best_);
    const Code* const shared = job_.queries[pairs_[0].query].data();
    const T* const query = query_;
    T* edge = edges_;
    for (Index i = 0, rows = rows_; i < rows; ++i, edge += 2 * kWidth) {
      const Index at = kSource == Source::shared_query ? shared[i] * Index{kWidth} : i * kWidth;
      const auto substitution = [&](int c) HWY_ATTR {
        if constexpr (kSource == Source::shared_query) return hn::Load(kTag, profile[c] + at);
        const auto codes = hn::Load(kTag, query + at);
        if constexpr (kSource == Source::comparison)
          return hn::IfThenElse(hn::Eq(codes, hn::Load(kTag, target + c * kWidth)), match, mismatch);
        return hn::IfThenElse(hn::Gt(codes, hn::Set(kTag, kPadding)), zero, choose<T>(profile[c], letters, codes));
      };
      auto value = hn::Load(kTag, edge);
      auto deleting = hn::Load(kTag, edge + kWidth);
      BIOKERN_UNROLL
      for (int c = 0; c < kColumns; ++c) {
        const auto paired = hn::SaturatedAdd(diagonal[c], substitution(c));
        diagonal[c] = value;
        value = hn::Max(hn::Max(paired, inserting[c]), deleting);
        peaks[c % kPeaks] = hn::Max(peaks[c % kPeaks], value);
        const auto opening = hn::SaturatedSub(value, open);
        deleting = hn::Max(hn::SaturatedSub(deleting, extend), opening);
        inserting[c] = hn::Max(hn::SaturatedSub(inserting[c], extend), opening);
      }
      hn::Store(value, kTag, edge);
      hn::Store(deleting, kTag, edge + kWidth);
    }
    BIOKERN_UNROLL
    for (int c = 0; c < kPeaks; ++c) {
      HWY_ALIGN T peak[kWidth];
      hn::Store(peaks[c], kTag, peak);
      for (int lane = 0; kLocates && lane < kWidth; ++lane)
        ends_[lane] = peak[lane] > best_[lane] ? column + c + 1 : ends_[lane];
      hn::Store(hn::Max(peaks[c], hn::Load(kTag, best_)), kTag, best_);
    }
  }

  HWY_ALIGN T best_[kWidth] = {};
  alignas(16) T tables_[kCodes][32];
  std::array<int, kWidth> ends_{};
  Job& job_;
  const Shifted& scoring_;
  std::span<const Pair> pairs_;
  int rows_ = 0;
  int columns_ = 0;
  /// The queries' codes are below this.
  int letters_ = 0;
  Source source_;
  /// For each row, H left of the sweep and its E.
  T* edges_;
  T* query_;
  T* target_;
};

void score_lanes(Job& job, std::span<const Pair> pairs, int lane_bytes, std::vector<Pair>& overflowed,
                 Scratch& scratch) {
  if (lane_bytes == 1) {
    LocalGroup<std::int8_t>(job, pairs, scratch).score(overflowed);
  } else {
    LocalGroup<std::int16_t>(job, pairs, scratch).score(overflowed);
  }
}

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::align::cpu {

HWY_EXPORT(score_lanes);

bool fits_local_lanes(const Shifted& scoring, int lane_bytes) {
  // No substitution costs more than two gaps and 1.
  const int most = lane_bytes == 1 ? INT8_MAX : INT16_MAX;
  return scoring.top <= most && 2 * (scoring.open + scoring.extend) <= most;
}

void score_in_lanes(Job& job, std::span<const Pair> pairs, int lane_bytes, std::vector<Pair>& overflowed,
                    Scratch& scratch) {
  HWY_DYNAMIC_DISPATCH(score_lanes)(job, pairs, lane_bytes, overflowed, scratch);
}

}  // namespace biokern::align::cpu
#endif
