#include "align/cpu/plan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "align/cpu/lanes.hpp"
#include "align/cpu/strip.hpp"
#include "align/sort.hpp"

namespace biokern::align::cpu {
namespace {

/// From this length on a band beats the lanes, if the pair is related. In a grid most are not.
int shortest_beyond_lanes(const Job& job) {
  if (!job.shifted->suits_bands() || job.strategy() == Strategy::lanes) return INT32_MAX;
  return job.is_grid || job.scheme.local ? 4000 : 1500;
}

}  // namespace

Prices::Prices(const Job& job, int lanes)
    : lanes_(lanes),
      traces_(job.traces()),
      local_(job.scheme.local),
      is_grid_(job.is_grid && job.queries.size() * job.targets.size() > 1),
      beyond_lanes_(shortest_beyond_lanes(job)),
      has_bands_(job.shifted->suits_bands()),
      lookup_(has_bands_ ? 1.2 : 1 + job.shifted->letters / 7.0) {}

bool Prices::is_long(int rows, int columns) const {
  return std::min(rows, columns) >= (has_bands_ && !local_ ? 1000 : 3000);
}

bool Prices::fits_lanes(int rows, int columns) const {
  constexpr Index kMostTracedCells = Index{1} << 20;
  constexpr int kLongestLocal = 1 << 18;
  if (std::min(rows, columns) >= beyond_lanes_ && std::max(rows, columns) < 2 * std::min(rows, columns)) return false;
  return std::max(rows, columns) <= (local_ ? kLongestLocal : kLongestInLanes) &&
         (!traces_ || Index{rows} * columns <= kMostTracedCells);
}

double Prices::in_lanes(int rows, int columns) const { return (rows + 8.0) * columns * lookup_ * (traces_ ? 2 : 1); }

double Prices::in_window(int rows, int columns) const {
  constexpr int kNarrowestBand = 750;
  const bool is_banded = has_bands_ && is_long(rows, columns);
  if (is_banded && (!is_grid_ || std::min(rows, columns) >= beyond_lanes_))
    columns = std::min(columns, std::abs(columns - rows) + kNarrowestBand + columns / 16);
  if (local_) return (2.6 * rows / vector_bytes() + 20) * (columns + 200.0);
  const double strips = divide_up(rows, kRowsPerLane * lanes_);
  return strips * (1.4 * kRowsPerLane * (columns + 2.0 * lanes_) * lookup_ + 400) *
         (!traces_    ? 1
          : is_banded ? 1.4
                      : 2);
}

Plan::Plan(Context& context, Job& job, int lanes) : context_(context), job_(job), prices_(job, std::max(lanes, 1)) {
  const bool automatic = job.strategy() == Strategy::automatic;
  if (lanes > 0 && (automatic || job.strategy() == Strategy::lanes)) {
    if (job.is_grid && job.targets.size() >= lanes / 2) {
      share_queries();
    } else if (!job.is_grid && (job.scheme.local || !job.shifted->compares)) {
      group_by_query();
    }
    group_pairs(automatic);
  } else {
    for (const Pair& pair : job.pending) add_window(pair);
  }
  std::ranges::sort(tasks_, std::greater(), &Task::price);
}

void Plan::add_window(const Pair& pair) {
  tasks_.push_back({prices_.in_window(job_.rows(pair), job_.columns(pair)), {&pair, 1}, false});
}

Pooled<std::uint32_t> Plan::longest_first(const Encoded& sequences) {
  Pooled<std::uint32_t> order(context_, sequences.size());
  std::iota(order.begin(), order.end(), 0);
  sort_descending(context_, order, [&](std::uint32_t i) { return static_cast<std::uint32_t>(sequences.lengths[i]); });
  return order;
}

bool Plan::fills_lanes(double letters, int columns) const {
  return letters * std::min(1.3 * prices_.lookup(), 2.2) >= static_cast<double>(prices_.lanes()) * columns;
}

/// Groups targets of like length to meet every query. Outliers stay pending.
void Plan::share_queries() {
  queries_ = longest_first(job_.queries);
  targets_ = longest_first(job_.targets);
  std::size_t left = 0;
  const auto leave = [&](std::span<const std::uint32_t> queries, std::span<const std::uint32_t> targets) {
    for (const std::uint32_t query : queries) {
      for (const std::uint32_t target : targets) {
        job_.pending[left++] = {static_cast<std::uint32_t>(query * targets_.size() + target), query, target};
      }
    }
  };
  const std::size_t lanes = prices_.lanes();
  const std::size_t chunk =
      std::clamp<std::size_t>(queries_.size() * divide_up(targets_.size(), lanes) / (8 * context_.threads()), 1, 64);
  for (std::size_t first = 0; first < targets_.size();) {
    // A group that would be mostly padding gives up its longest target.
    const auto targets = targets_.subspan(first, std::min(lanes, targets_.size() - first));
    double letters = 0;
    for (const std::uint32_t target : targets) letters += job_.targets.lengths[target];
    const int columns = job_.targets.lengths[targets.front()];
    if (!fills_lanes(letters, columns)) {
      leave(queries_, targets.first(1));
      ++first;
      continue;
    }
    const auto fitting = std::ranges::partition_point(
        queries_, [&](std::uint32_t query) { return !prices_.fits_lanes(job_.queries.lengths[query], columns); });
    leave({queries_.begin(), fitting}, targets);
    for (std::span<const std::uint32_t> rest(fitting, queries_.end()); !rest.empty();) {
      const auto queries = rest.first(std::min(chunk, rest.size()));
      double rows = 0;
      for (const std::uint32_t query : queries) rows += job_.queries.lengths[query];
      tasks_.push_back({.price = rows * columns * (job_.traces() ? 2 : 1), .queries = queries, .targets = targets});
      rest = rest.subspan(queries.size());
    }
    first += targets.size();
  }
  job_.pending.shrink(left);
}

/// The same where each query has targets of its own.
void Plan::group_by_query() {
  grouped_ = {context_, job_.pending.size()};
  std::size_t taken = 0;
  std::size_t left = 0;
  for (std::span<Pair> rest = job_.pending; !rest.empty();) {
    const auto end =
        std::ranges::find_if(rest, [query = rest.front().query](Pair pair) { return pair.query != query; });
    std::span<Pair> own(rest.begin(), end);
    rest = rest.subspan(own.size());
    std::ranges::sort(own, std::greater(), [&](Pair pair) { return job_.columns(pair); });
    while (!own.empty()) {
      const auto group = own.first(std::min<std::size_t>(own.size(), prices_.lanes()));
      double letters = 0;
      for (const Pair pair : group) letters += job_.columns(pair);
      const int rows = job_.rows(own.front());
      const int columns = job_.columns(own.front());
      if (!fills_lanes(letters, columns) || !prices_.fits_lanes(rows, columns)) {
        job_.pending[left++] = own.front();
        own = own.subspan(1);
        continue;
      }
      std::ranges::copy(group, &grouped_[taken]);
      tasks_.push_back({prices_.in_lanes(rows, columns) / prices_.lookup(), grouped_.subspan(taken, group.size())});
      taken += group.size();
      own = own.subspan(group.size());
    }
  }
  job_.pending.shrink(left);
}

/// Groups pairs of like shape; those that would leave most lanes idle go to the window.
void Plan::group_pairs(bool only_if_cheaper) {
  // Heights within an eighth of each other count as equal, and are then ordered by width.
  sort_descending(context_, job_.pending, [&](Pair pair) {
    const auto rows = static_cast<std::uint32_t>(job_.rows(pair));
    const int dropped = std::max(static_cast<int>(std::bit_width(rows)) - 4, 0);
    return (8 * dropped + (rows >> dropped)) << 15 | std::min(job_.columns(pair), 32767);
  });
  for (std::span<const Pair> rest = job_.pending; !rest.empty();) {
    // The longest prefix that fits, and does not widen again at the start of lower pairs.
    int rows = 0;
    int columns = 0;
    double apart = 0;
    std::size_t count = 0;
    for (; count < std::min<std::size_t>(rest.size(), prices_.lanes()); ++count) {
      const int height = std::max(rows, job_.rows(rest[count]));
      const int width = std::max(columns, job_.columns(rest[count]));
      if (!prices_.fits_lanes(height, width) || (count > 0 && width > 2 * columns)) break;
      rows = height;
      columns = width;
      apart += prices_.in_window(job_.rows(rest[count]), job_.columns(rest[count]));
    }
    if (count > 0 && (!only_if_cheaper || prices_.in_lanes(rows, columns) < apart)) {
      tasks_.push_back({prices_.in_lanes(rows, columns), rest.first(count)});
    } else {
      add_window(rest.front());
      count = 1;
    }
    rest = rest.subspan(count);
  }
}

}  // namespace biokern::align::cpu
