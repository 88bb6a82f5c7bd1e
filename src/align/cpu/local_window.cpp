// Each lane holds a run of consecutive rows, as in Farrar's striped layout, so that a column's scores are whole vectors
// of a profile. A column is filled as if no insertion entered a lane from above. Those that do are then found by one
// pass over the lanes, and taken in when the next column reads the cells. They never raise the best score.
#include "align/cpu/local_window.hpp"

#include <algorithm>

#include "align/cpu/pipeline.hpp"
#include "core/fail.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "align/cpu/local_window.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::align::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// The most rows of a lane.
constexpr int kDepth = 64;

/// The best score so far, and the first column that has it.
struct Peak {
  int score = 0;
  int end = 0;

  void offer(Peak other) {
    if (other.score > score || (other.score == score && other.end < end)) *this = other;
  }
};

/// H of a cell in a strip's last row, and F of the one below.
struct LocalEdge {
  int value;
  int gap;
};

template <class T>
class LocalStrip {
 public:
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr int kWidth = hn::MaxLanes(kTag);
  static constexpr int kHeight = kDepth * kWidth;
  static constexpr Index kRoom = Index{kCodes + 2} * kHeight;

  /// `room` has kRoom elements. `corner` is H above and left of the first cell.
  LocalStrip(const Shifted& scoring, Codes query, int letters, int corner, T* room)
      : open_(scoring.open + scoring.extend),
        extend_(scoring.extend),
        depth_(divide_up(static_cast<int>(query.size()), kWidth)),
        cells_(room),
        profile_(room + 2 * kHeight) {
    std::fill_n(cells_, 2 * depth_ * kWidth, 0);
    std::fill_n(profile_, letters * depth_ * kWidth, -1);
    for (int i = 0; i < std::ssize(query); ++i) {
      T* const scores = profile_ + i % depth_ * kWidth + i / depth_;
      for (int b = 0; b < letters; ++b) scores[b * depth_ * kWidth] = static_cast<T>(scoring.unshifted(query[i], b));
    }
    diagonals_[0] = static_cast<T>(corner);
  }

  /// Fills the columns `begin` to `end`, from 0, and replaces their edges.
  HWY_NOINLINE void slide(Codes target, LocalEdge* edges, int begin, int end) {
    const auto open = hn::Set(kTag, open_);
    const auto extend = hn::Set(kTag, extend_);
    const auto zero = hn::Zero(kTag);
    const int depth = depth_;
    const int fall = (depth - 1) * extend_;
    for (int j = begin; j < end; ++j) {
      const T* scores = profile_ + target[j] * depth * kWidth;
      auto diagonal = hn::Load(kTag, diagonals_);
      auto entered = hn::Load(kTag, entering_);
      auto inserting = zero;
      auto highest = zero;
      auto value = zero;
      for (T *cell = cells_, *last = cells_ + 2 * depth * kWidth; cell != last; cell += 2 * kWidth, scores += kWidth) {
        const auto left = hn::Max(hn::Load(kTag, cell), entered);
        entered = hn::Sub(entered, extend);
        const auto deleting = hn::Max(hn::Sub(hn::Load(kTag, cell + kWidth), extend), hn::Sub(left, open));
        const auto ungapped = hn::Max(hn::Max(hn::Add(diagonal, hn::Load(kTag, scores)), zero), deleting);
        diagonal = left;
        highest = hn::Max(highest, ungapped);
        value = hn::Max(ungapped, inserting);
        inserting = hn::Max(hn::Sub(inserting, extend), hn::Sub(ungapped, open));
        hn::Store(value, kTag, cell);
        hn::Store(deleting, kTag, cell + kWidth);
      }
      HWY_ALIGN T values[kWidth];
      HWY_ALIGN T gaps[kWidth];
      if (!hn::AllFalse(kTag, hn::Gt(highest, hn::Set(kTag, peak.score)))) {
        hn::Store(highest, kTag, values);
        peak = {std::ranges::max(values), j + 1};
      }
      hn::Store(value, kTag, values);
      hn::Store(inserting, kTag, gaps);
      LocalEdge edge = edges[j];
      for (int lane = 0; lane < kWidth; ++lane) {
        diagonals_[lane] = static_cast<T>(edge.value);
        entering_[lane] = static_cast<T>(edge.gap);
        edge = {std::max<int>(values[lane], edge.gap - fall), std::max<int>(gaps[lane], edge.gap - fall - extend_)};
      }
      edges[j] = edge;
    }
  }

  Peak peak;

 private:
  /// For each lane, in the latest column: H above its first row, and F of that row.
  HWY_ALIGN T diagonals_[kWidth] = {};
  HWY_ALIGN T entering_[kWidth] = {};
  int open_;
  int extend_;
  int depth_;
  /// H and E of the latest column, in turns.
  T* cells_;
  T* profile_;
};

/// Outside the band H is taken as 0, so every value is the score of a real path.
template <class T>
Peak fill_band(const Job& job, Pair pair, Band band, int threads, Scratch& scratch) {
  using Strip = LocalStrip<T>;
  constexpr int kTile = 256;
  Context& context = *scratch.context;
  const Codes query = job.queries[pair.query];
  const int columns = job.columns(pair);
  const int strips = divide_up(job.rows(pair), Strip::kHeight);
  threads = std::min(threads, strips);
  auto* const edges = scratch.directions.reserve<LocalEdge>(context, columns);
  std::fill_n(edges, columns, LocalEdge{});
  T* const room = scratch.cells.reserve<T>(context, threads * Strip::kRoom);
  std::vector<Peak> peaks(strips);
  in_pipeline(context, strips, threads, [&](int number, Turn& turn, int worker) {
    const int top = number * Strip::kHeight;
    const Codes rows = query.subspan(top, std::min<std::size_t>(Strip::kHeight, query.size() - top));
    const int begin = std::clamp(top + band.low, 0, columns);
    const int end = std::clamp(top + Strip::kHeight + band.high, 0, columns);
    turn.await(begin);
    Strip strip(*job.shifted, rows, job.targets.largest[pair.target] + 1, begin > 0 ? edges[begin - 1].value : 0,
                room + worker * Strip::kRoom);
    for (int j = begin; j < end; j += kTile) {
      const int stop = std::min(j + kTile, end);
      context.check_cancelled();
      turn.await(stop);
      strip.slide(job.targets[pair.target], edges, j, stop);
      turn.pass(stop);
    }
    peaks[number] = strip.peak;
  });
  for (const Peak peak : peaks) peaks.front().offer(peak);
  return peaks.front();
}

void score_window(Job& job, Pair pair, bool banded, int threads, Scratch& scratch) {
  const Shifted& scoring = *job.shifted;
  const int rows = job.rows(pair);
  const int columns = job.columns(pair);
  const Score most = Score{std::max(scoring.top - 2 * scoring.extend, 1)} * std::min(rows, columns);
  if (most > INT32_MAX) refuse("local scores over {} letters could exceed 31 bits; use smaller scores", rows);
  const bool fits_words = most <= INT16_MAX && 2 * scoring.open + (kDepth + 2) * scoring.extend < INT16_MAX;
  int margin = std::clamp(std::min(rows, columns) / 16, 16, 256);
  for (Band band = banded ? Band::around_corners(rows, columns, margin) : Band{}; true;) {
    const Peak peak =
        (fits_words ? fill_band<std::int16_t> : fill_band<std::int32_t>)(job, pair, band, threads, scratch);
    const Score least = std::max(peak.score + job.shift_of(pair), job.shifted_floor(pair));
    const Band sure = Band::reaching(scoring, rows, columns, least);
    if (band.holds(sure)) return job.set_local_score(pair, peak.score, peak.end);
    // The best alignment may lie just outside, and would narrow the proof.
    margin *= 6;
    const Band wider = Band::around_corners(rows, columns, margin);
    band = wider.width() < sure.width() / 3 ? wider : sure;
  }
}

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::align::cpu {

HWY_EXPORT(score_window);

void score_in_window(Job& job, Pair pair, bool banded, int threads, Scratch& scratch) {
  HWY_DYNAMIC_DISPATCH(score_window)(job, pair, banded, threads, scratch);
}

}  // namespace biokern::align::cpu
#endif
