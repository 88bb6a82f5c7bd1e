#include "align/cpu/wavefront.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "align/cpu/wavefront.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::align::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Front c holds, for each diagonal k = j - i, the last column j that a path of cost at most c reaches. Cost never
/// falls along a diagonal, so the fronts tell every cell's cost, and the traceback can keep the tie rule of the full
/// matrix.
class Wavefront {
 public:
  Wavefront(Codes query, Codes target, const Costs& costs, Index budget, Scratch& scratch)
      : rows_(static_cast<int>(query.size())),
        columns_(static_cast<int>(target.size())),
        costs_(costs),
        budget_(budget),
        fronts_(scratch.fronts) {
    const int least_extend = std::min(costs.query_start.extend, costs.target_start.extend);
    margin_ = std::max(costs.mismatch, costs.gap.open + costs.gap.extend) / least_extend + 2 + kWidth;
    most_reach_ = static_cast<int>(std::sqrt(static_cast<double>(budget) / least_extend)) + 1;
    ring_stride_ = 2 * Index{std::min(most_reach_, std::max(rows_, columns_)) + margin_};
    const Index ring = 2 * Index{costs.gap.extend + 1} * ring_stride_;
    nowhere_ = scratch.cells.reserve<int>(*scratch.context, ring + budget + 4 * ring_stride_);
    first_ = free_ = std::fill_n(nowhere_ + ring_stride_ + ring, margin_, kNowhere);
    nowhere_ += ring_stride_ / 2;
    fronts_.clear();
    // Copies that end in different letters, so that no match runs past either.
    query_ = scratch.directions.reserve<Code>(*scratch.context, Index{rows_} + columns_ + 2 * kSentinels);
    target_ = std::fill_n(std::ranges::copy(query, query_).out, kSentinels, kNoCode);
    std::fill_n(std::ranges::copy(target, target_).out, kSentinels, kNoCode - 1);
  }

  /// Where the best path leaves for its trailing overhang.
  struct Exit {
    /// With that overhang, and without.
    int total = INT32_MAX;
    int cost = 0;
    /// The letters of the overhang; one of them is 0.
    int columns_left = 0;
    int rows_left = 0;

    /// Of equals, the first by the tie rule.
    void offer(const Exit& other) {
      if (std::tie(other.total, other.columns_left, other.rows_left) < std::tie(total, columns_left, rows_left))
        *this = other;
    }
  };

  /// Empty if the budget ends first.
  std::optional<Exit> solve() {
    const bool has_cheap_end = costs_.query_end != costs_.gap || costs_.target_end != costs_.gap;
    Exit best;
    // The first few edits say little about the rest.
    Index next_review = std::max<Index>(budget_ / 8, 400);
    for (int cost = 0; cost <= best.total; ++cost) {
      if (!advance(cost)) return {};
      if (reached(cost, rows_, columns_)) return Exit{cost, cost};
      if (has_cheap_end) look_for_exits(cost, best);
      if (free_ - first_ < next_review || best.total < INT32_MAX) continue;
      next_review *= 2;
      // The fronts grow with the square of the cost, but their margins only in proportion.
      const double done = progress(cost);
      const double margins = static_cast<double>(margin_) * (cost + 1);
      const double cells = static_cast<double>(free_ - first_) - margins;
      if (cells + margins * done > 1.2 * static_cast<double>(budget_) * done * done) return {};
    }
    return best;
  }

  void trace(int cost, Walk& walk) const {
    while (walk.row() > 0 && walk.column() > 0) {
      const int i = walk.row();
      const int j = walk.column();
      if (query_[i - 1] == target_[j - 1]) {
        walk.take(Operation::equal, matches_before(i, j));
      } else if (reached(cost - costs_.mismatch, i - 1, j - 1)) {
        walk.take(Operation::different, 1);
        cost -= costs_.mismatch;
      } else {
        cost -= costs_.gap.open;
        const int inserted = shortest_gap(cost, i, j, 1, 0);
        const int length = inserted > 0 ? inserted : shortest_gap(cost, i, j, 0, 1);
        if (length == 0) throw Error("the traceback lost its path; please report this");
        walk.take(inserted > 0 ? Operation::insertion : Operation::deletion, length);
        cost -= length * costs_.gap.extend;
      }
    }
  }

 private:
  static constexpr hn::ScalableTag<int> kTag{};
  static constexpr int kWidth = hn::MaxLanes(kTag);
  static constexpr int kNowhere = INT32_MIN / 2;
  static constexpr int kSentinels = 64;

  [[nodiscard]] const int* front(int cost) const { return cost < 0 ? nowhere_ : fronts_[cost]; }
  /// The front of paths that end in an insertion; that of deletions follows it. Only the latest few are kept.
  [[nodiscard]] int* gap_front(int cost) const {
    return nowhere_ + (1 + 2 * (cost % (costs_.gap.extend + 1))) * ring_stride_;
  }

  [[nodiscard]] bool reached(int cost, int i, int j) const {
    return cost >= 0 && (j > i ? costs_.target_start(j - i) : costs_.query_start(i - j)) <= cost &&
           fronts_[cost][j - i] >= j;
  }

  /// The fewest steps back, up or left, to a cell that `cost` pays for along with those steps; 0 if there is none.
  [[nodiscard]] int shortest_gap(int cost, int i, int j, int up, int left) const {
    const int longest = std::min(up * i + left * j, cost / costs_.gap.extend);
    for (int length = 1; length <= longest; ++length) {
      if (reached(cost - length * costs_.gap.extend, i - up * length, j - left * length)) return length;
    }
    return 0;
  }

  [[nodiscard]] double progress(int cost) const {
    int farthest = 0;
    for (int k = low_; k <= high_; ++k) farthest = std::max(farthest, 2 * fronts_[cost][k] - k);
    return farthest / (static_cast<double>(rows_) + columns_);
  }

  static std::uint64_t differences(const Code* a, const Code* b) {
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    std::memcpy(&first, a, sizeof first);
    std::memcpy(&second, b, sizeof second);
    return first ^ second;
  }

  [[nodiscard]] int matches_before(int i, int j) const {
    const int most = std::min(i, j);
    int count = 0;
    const hn::ScalableTag<Code> d;
    constexpr int kBytes = hn::MaxLanes(d);
    const auto part = [&](const Code* end) HWY_ATTR { return hn::LoadU(d, end - count - kBytes); };
    while (count + kBytes <= most && hn::AllTrue(d, hn::Eq(part(query_ + i), part(target_ + j)))) count += kBytes;
    while (count + 8 <= most && differences(query_ + i - count - 8, target_ + j - count - 8) == 0) count += 8;
    while (count < most && query_[i - count - 1] == target_[j - count - 1]) ++count;
    return count;
  }

  static int matches_from(const Code* a, const Code* b) {
    const hn::ScalableTag<Code> d;
    for (int count = 0;; count += hn::Lanes(d)) {
      const auto lane = hn::FindFirstTrue(d, hn::Ne(hn::LoadU(d, a + count), hn::LoadU(d, b + count)));
      if (lane >= 0) return count + static_cast<int>(lane);
    }
  }

  /// Offers the diagonals that have come to the last row or column.
  void look_for_exits(int cost, Exit& best) const {
    const int* const columns = fronts_[cost];
    int nearest = kNowhere;
    for (int k = low_; k <= high_; ++k) nearest = std::max(nearest, columns[k] - std::min(columns_, rows_ + k));
    for (int k = low_; nearest == 0 && k <= high_; ++k) {
      if (columns[k] < std::min(columns_, rows_ + k)) continue;
      const int right = columns_ - columns[k];
      const int down = rows_ + k - columns[k];
      const Index total = cost + costs_.target_end(right) + costs_.query_end(down);
      if (total < INT32_MAX) best.offer({static_cast<int>(total), cost, right, down});
    }
  }

  /// Empties more of its diagonals. Most pairs are done long before they need them all.
  void clear_ring() {
    const Index radius = std::min(2 * Index{std::max(-low_, high_)} + margin_ + kWidth, ring_stride_ / 2);
    for (int row = 0; row < 2 * costs_.gap.extend + 3; ++row) {
      int* const centre = nowhere_ + row * ring_stride_;
      std::fill(centre - radius, centre - cleared_, kNowhere);
      std::fill(centre + cleared_, centre + radius, kNowhere);
    }
    cleared_ = radius;
  }

  /// False if the front would not fit the budget.
  bool advance(int cost) {
    // No gap is cheaper than a leading overhang, so each diagonal is first reached at its start.
    const int old_low = low_;
    const int old_high = high_;
    while (-low_ < rows_ && costs_.query_start(1 - low_) <= cost) --low_;
    while (high_ < columns_ && costs_.target_start(high_ + 1) <= cost) ++high_;
    if (std::max(-low_, high_) > most_reach_ || free_ - first_ > budget_) return false;
    if (std::max(-low_, high_) + margin_ > cleared_) clear_ring();
    const Index low = low_;
    const Index high = high_;
    int* const columns = free_ - low;
    const int* const cheaper = front(cost - 1);
    const int* const before_mismatch = front(cost - costs_.mismatch);
    const int* const before_gap = front(cost - costs_.gap.open - costs_.gap.extend);
    int* const inserting = gap_front(cost);
    int* const deleting = inserting + ring_stride_;
    // In the ring, the next slot is the one of `cost - extend`.
    const int* const was_inserting = gap_front(cost + 1);
    const int* const was_deleting = was_inserting + ring_stride_;
    const auto one = hn::Set(kTag, 1);
    const auto last_column = hn::Set(kTag, columns_);
    auto last_row = hn::Iota(kTag, rows_ + static_cast<int>(low));
    for (Index k = low; k <= high; k += kWidth) {
      const auto down = hn::Max(hn::LoadU(kTag, before_gap + k + 1), hn::LoadU(kTag, was_inserting + k + 1));
      const auto right =
          hn::Add(hn::Max(hn::LoadU(kTag, before_gap + k - 1), hn::LoadU(kTag, was_deleting + k - 1)), one);
      const auto along = hn::Max(hn::Add(hn::LoadU(kTag, before_mismatch + k), one), hn::LoadU(kTag, cheaper + k));
      hn::StoreU(down, kTag, inserting + k);
      hn::StoreU(right, kTag, deleting + k);
      hn::StoreU(hn::Min(hn::Max(hn::Max(down, right), along), hn::Min(last_column, last_row)), kTag, columns + k);
      last_row = hn::Add(last_row, hn::Set(kTag, kWidth));
    }
    if (cost == 0) columns[0] = 0;
    for (int k = low_; k < old_low; ++k) columns[k] = std::max(columns[k], 0);
    for (int k = high_; k > old_high; --k) columns[k] = std::max(columns[k], k);
    free_ = std::fill_n(columns + high + 1, margin_, kNowhere);
    fronts_.push_back(columns);

    static_assert(std::endian::native == std::endian::little);
    const Code* const query = query_;
    const Code* const target = target_;
#pragma GCC unroll 4
    for (Index k = low; k <= high; ++k) {
      const Index j = columns[k];
      const std::uint64_t unequal = differences(query + (j - k), target + j);
      const int matches =
          HWY_LIKELY(unequal != 0) ? std::countr_zero(unequal) >> 3 : matches_from(query + (j - k), target + j);
      columns[k] = static_cast<int>(j) + matches;
    }
    return true;
  }

  int rows_;
  int columns_;
  const Costs& costs_;
  Index budget_;
  /// The kNowhere between two fronts: later, wider ones read this far beyond each.
  int margin_;
  int most_reach_;
  Index ring_stride_;
  Index cleared_ = 0;
  int* nowhere_;
  int* first_;
  int* free_;
  Code* query_;
  Code* target_;
  std::vector<const int*>& fronts_;
  /// The diagonals of the latest front.
  int low_ = 0;
  int high_ = 0;
};

bool solve_by_wavefront(Job& job, Pair pair, const Costs& costs, Index budget, Scratch& scratch) {
  const int rows = job.rows(pair);
  const int columns = job.columns(pair);
  if (rows == columns && std::memcmp(job.queries[pair.query].data(), job.targets[pair.target].data(), rows) == 0) {
    job.set_shifted_score(pair, Score{rows} * job.shifted->match);
    if (job.traces()) job.cigars->copy(pair.index, std::array{Run::of(Operation::equal, rows)});
    return true;
  }
  // The difference in length alone takes so many fronts, which widen up to it.
  const Index excess = std::abs(columns - rows);
  if (excess * excess > 2 * budget) return false;
  Wavefront wavefront(job.queries[pair.query], job.targets[pair.target], costs, budget, scratch);
  const auto exit = wavefront.solve();
  if (!exit) return false;
  job.set_shifted_score(pair, ((Score{rows} + columns) * job.shifted->match - Score{exit->total} * costs.unit) / 2);
  if (!job.traces()) return true;
  // Each run but those of equal letters costs something.
  Run* const end = scratch.runs_end(2 * Index{exit->total} + 2);
  Walk walk(end, rows, columns, rows - exit->rows_left, columns - exit->columns_left);
  wavefront.trace(exit->cost, walk);
  job.cigars->copy(pair.index, {walk.close(), end});
  return true;
}

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::align::cpu {

HWY_EXPORT(solve_by_wavefront);

std::optional<Costs> wavefront_costs(const Shifted& scoring) {
  if (scoring.local || scoring.compared < 2 || !scoring.suits_bands() || scoring.match <= std::max(scoring.mismatch, 0))
    return {};
  // Against a path of matches alone, each letter in a gap forgoes half a match, less what its overhang adds.
  const auto gap_of = [&](Overhang end) { return Costs::Gap{2 * end.step, scoring.match - 2 * end.slope}; };
  Costs costs{2 * (scoring.match - scoring.mismatch),
              gap_of({0, scoring.open}),
              gap_of(scoring.query_start),
              gap_of(scoring.query_end),
              gap_of(scoring.target_start),
              gap_of(scoring.target_end)};
  const std::array gaps{&costs.gap, &costs.query_start, &costs.query_end, &costs.target_start, &costs.target_end};
  costs.unit = costs.mismatch;
  for (const Costs::Gap* gap : gaps) {
    if (gap->open < 0 || gap->extend <= 0) return {};
    costs.unit = std::gcd(costs.unit, std::gcd(gap->open, gap->extend));
  }
  costs.mismatch /= costs.unit;
  for (Costs::Gap* gap : gaps) *gap = {gap->open / costs.unit, gap->extend / costs.unit};
  const auto is_dearer = [&](const Costs::Gap* gap) { return gap->open > costs.gap.open; };
  if (std::max<Index>(costs.mismatch, costs.gap(1)) > 256 || std::ranges::any_of(gaps, is_dearer)) return {};
  return costs;
}

bool align_by_wavefront(Job& job, Pair pair, const Costs& costs, Index budget, Scratch& scratch) {
  return HWY_DYNAMIC_DISPATCH(solve_by_wavefront)(job, pair, costs, budget, scratch);
}

}  // namespace biokern::align::cpu
#endif
