#include "align/cpu/wavefront.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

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
  Wavefront(Codes query, Codes target, Costs costs, Index budget, Scratch& scratch)
      : rows_(static_cast<int>(query.size())),
        columns_(static_cast<int>(target.size())),
        costs_(costs),
        budget_(budget),
        margin_(std::max(costs.mismatch, costs.open + costs.extend) / costs.extend + 2 + kWidth),
        most_reach_(static_cast<int>(std::sqrt(static_cast<double>(budget) / costs.extend)) + 1),
        ring_stride_(2 * (most_reach_ + margin_)) {
    const Index ring = 2 * Index{costs.extend + 1} * ring_stride_;
    nowhere_ = scratch.cells.reserve<int>(*scratch.context, ring + budget + 4 * ring_stride_);
    std::fill_n(nowhere_, ring_stride_ + ring + margin_, kNowhere);
    first_ = free_ = nowhere_ + ring_stride_ + ring + margin_;
    nowhere_ += ring_stride_ / 2;
    // Copies that end in different letters, so that no match runs past either.
    query_ = scratch.directions.reserve<Code>(*scratch.context, Index{rows_} + columns_ + 2 * kSentinels);
    target_ = std::fill_n(std::ranges::copy(query, query_).out, kSentinels, kNoCode);
    std::fill_n(std::ranges::copy(target, target_).out, kSentinels, kNoCode - 1);
  }

  /// The least cost, unless the budget ends first.
  std::optional<int> solve() {
    if (std::abs(columns_ - rows_) > most_reach_) return {};
    Index next_review = budget_ / 8;
    for (int cost = 0;; ++cost) {
      if (reach(cost) > most_reach_ || free_ - first_ > budget_) return {};
      advance(cost);
      if (reached(cost, rows_, columns_)) return cost;
      if (free_ - first_ < next_review) continue;
      next_review *= 2;
      const double done = progress(cost);
      if (static_cast<double>(free_ - first_) > 2 * static_cast<double>(budget_) * done * done) return {};
    }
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
        cost -= costs_.open;
        const int inserted = shortest_gap(cost, i, j, 1, 0);
        const int length = inserted > 0 ? inserted : shortest_gap(cost, i, j, 0, 1);
        if (length == 0) throw Error("the traceback lost its path; please report this");
        walk.take(inserted > 0 ? Operation::insertion : Operation::deletion, length);
        cost -= length * costs_.extend;
      }
    }
  }

 private:
  static constexpr hn::ScalableTag<int> kTag{};
  static constexpr int kWidth = hn::MaxLanes(kTag);
  static constexpr int kNowhere = INT32_MIN / 2;
  static constexpr int kSentinels = 64;

  /// The farthest diagonal from the main one at that cost.
  [[nodiscard]] int reach(int cost) const { return std::max(cost - costs_.open, 0) / costs_.extend; }
  [[nodiscard]] int lowest(int cost) const { return -std::min(reach(cost), rows_); }
  [[nodiscard]] int highest(int cost) const { return std::min(reach(cost), columns_); }
  [[nodiscard]] const int* front(int cost) const { return cost < 0 ? nowhere_ : fronts_[cost]; }
  /// The front of paths that end in an insertion; that of deletions follows it. Only the latest few are kept.
  [[nodiscard]] int* gap_front(int cost) const {
    return nowhere_ + (1 + 2 * (cost % (costs_.extend + 1))) * ring_stride_;
  }

  [[nodiscard]] bool reached(int cost, int i, int j) const {
    return cost >= 0 && std::abs(j - i) * costs_.extend <= std::max(cost - costs_.open, 0) && fronts_[cost][j - i] >= j;
  }

  /// The fewest steps back, up or left, to a cell that `cost` pays for along with those steps; 0 if there is none.
  [[nodiscard]] int shortest_gap(int cost, int i, int j, int up, int left) const {
    const int longest = std::min(up * i + left * j, cost / costs_.extend);
    for (int length = 1; length <= longest; ++length) {
      if (reached(cost - length * costs_.extend, i - up * length, j - left * length)) return length;
    }
    return 0;
  }

  [[nodiscard]] double progress(int cost) const {
    int farthest = 0;
    for (int k = lowest(cost); k <= highest(cost); ++k) farthest = std::max(farthest, 2 * fronts_[cost][k] - k);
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

  void advance(int cost) {
    const Index low = lowest(cost);
    const Index high = highest(cost);
    int* const columns = free_ - low;
    const int* const cheaper = front(cost - 1);
    const int* const before_mismatch = front(cost - costs_.mismatch);
    const int* const before_gap = front(cost - costs_.open - costs_.extend);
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
  }

  int rows_;
  int columns_;
  Costs costs_;
  Index budget_;
  /// The kNowhere between two fronts: later, wider ones read this far beyond each.
  int margin_;
  int most_reach_;
  Index ring_stride_;
  int* nowhere_;
  int* first_;
  int* free_;
  Code* query_;
  Code* target_;
  std::vector<const int*> fronts_;
};

bool solve_by_wavefront(Job& job, Pair pair, Costs costs, Index budget, Scratch& scratch) {
  Wavefront wavefront(job.queries[pair.query], job.targets[pair.target], costs, budget, scratch);
  const auto cost = wavefront.solve();
  if (!cost) return false;
  const int rows = job.rows(pair);
  const int columns = job.columns(pair);
  job.set_shifted_score(pair, ((Score{rows} + columns) * job.shifted->match - Score{*cost} * costs.unit) / 2);
  if (!job.traces()) return true;
  // Each run but those of equal letters costs something.
  Run* const end = scratch.runs_end(2 * Index{*cost} + 2);
  Walk walk(end, rows, columns, rows, columns);
  wavefront.trace(*cost, walk);
  job.cigars->copy(pair.index, {walk.close(), end});
  return true;
}

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::align::cpu {

HWY_EXPORT(solve_by_wavefront);

std::optional<Costs> wavefront_costs(const Shifted& scoring) {
  if (!scoring.compares || !scoring.all_ends_charged() || scoring.match <= std::max(scoring.mismatch, 0)) return {};
  // Against a path of matches alone, each letter in a gap forgoes half a match.
  const int mismatch = 2 * (scoring.match - scoring.mismatch);
  const int unit = std::gcd(std::gcd(mismatch, 2 * scoring.open), scoring.match);
  const Costs costs{mismatch / unit, 2 * scoring.open / unit, scoring.match / unit, unit};
  if (std::max(costs.mismatch, costs.open + costs.extend) > 256) return {};
  return costs;
}

bool align_by_wavefront(Job& job, Pair pair, Costs costs, Index budget, Scratch& scratch) {
  return HWY_DYNAMIC_DISPATCH(solve_by_wavefront)(job, pair, costs, budget, scratch);
}

}  // namespace biokern::align::cpu
#endif
