// Choosing a strategy for each pair, and sharing the work among threads.
#include <algorithm>
#include <bit>
#include <numeric>

#include "align/backends.hpp"
#include "align/cpu/lanes.hpp"
#include "align/cpu/strip.hpp"
#include "align/cpu/wavefront.hpp"
#include "align/cpu/window.hpp"
#include "align/sort.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace biokern::align::cpu {
namespace {

/// Below this many columns, finding a band costs about what it saves.
constexpr int kShortestBanded = 3000;

/// Rough costs, counted in vectors of cells.
class Prices {
 public:
  explicit Prices(const Job& job)
      : lanes_(lane_count(*job.shifted)),
        traces_(job.traces()),
        lookup_(job.shifted->compares ? 1.2 : 1 + job.shifted->letters / 7.0) {}

  [[nodiscard]] int lanes() const { return lanes_; }
  /// Against 1 where the lanes share their query.
  [[nodiscard]] double lookup() const { return lookup_; }

  [[nodiscard]] bool fits_lanes(int rows, int columns) const {
    constexpr Index kMostTracedCells = Index{1} << 20;
    return std::max(rows, columns) <= kLongestInLanes && (!traces_ || Index{rows} * columns <= kMostTracedCells);
  }
  [[nodiscard]] double in_lanes(int rows, int columns) const {
    return (rows + 8.0) * columns * lookup_ * (traces_ ? 2 : 1);
  }
  [[nodiscard]] double in_window(int rows, int columns) const {
    const double strips = divide_up(rows, kRowsPerLane * lanes_);
    return strips * (1.4 * kRowsPerLane * (columns + 2.0 * lanes_) * lookup_ + 400) * (traces_ ? 2 : 1);
  }

 private:
  int lanes_;
  bool traces_;
  double lookup_;
};

/// Pairs that one thread answers in one go.
struct Task {
  double price;
  std::span<const Pair> pairs;
  bool in_lanes = true;
  /// Instead of `pairs`: each of these against each of those.
  std::span<const std::uint32_t> queries;
  std::span<const std::uint32_t> targets;
};

class Plan {
 public:
  Plan(Context& context, Job& job) : context_(context), job_(job), prices_(job) {
    const bool automatic = job.strategy() == Strategy::automatic;
    if (automatic || job.strategy() == Strategy::lanes) {
      const bool is_whole_grid = std::ssize(job.pending) == job.queries.size() * job.targets.size();
      if (is_whole_grid && job.targets.size() >= prices_.lanes() / 2) share_queries();
      group_pairs(automatic);
    } else {
      for (const Pair& pair : job.pending) add_window(pair);
    }
    std::ranges::sort(tasks_, std::greater(), &Task::price);
  }

  [[nodiscard]] std::span<const Task> tasks() const { return tasks_; }

 private:
  void add_window(const Pair& pair) {
    tasks_.push_back({prices_.in_window(job_.rows(pair), job_.columns(pair)), {&pair, 1}, false});
  }

  Pooled<std::uint32_t> longest_first(const Encoded& sequences) {
    Pooled<std::uint32_t> order(context_, sequences.size());
    std::iota(order.begin(), order.end(), 0);
    sort_descending(context_, order, [&](std::uint32_t i) { return static_cast<std::uint32_t>(sequences.lengths[i]); });
    return order;
  }

  /// Groups targets of like length to meet every query. Outliers stay pending.
  void share_queries() {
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
      if (letters * std::min(1.3 * prices_.lookup(), 2.2) < static_cast<double>(lanes) * columns) {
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

  /// Groups pairs of like shape; those that would leave most lanes idle go to the window.
  void group_pairs(bool only_if_cheaper) {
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

  Context& context_;
  Job& job_;
  Prices prices_;
  Pooled<std::uint32_t> queries_;
  Pooled<std::uint32_t> targets_;
  std::vector<Task> tasks_;
};

/// The cells after which the window would have been quicker; 0 if the wavefront is not worth a try.
Index wavefront_budget(const Job& job, Pair pair) {
  constexpr Index kMost = Index{8} << 20;
  constexpr int kShortest = 1000;
  constexpr int kCellsPerWavefrontCell = 30;
  if (job.strategy() == Strategy::wavefront) return std::min(kMost, 4096 + 64 * job.cells(pair));
  if (std::min(job.rows(pair), job.columns(pair)) < kShortest) return 0;
  return std::min(kMost, Index{job.rows(pair)} * std::min(job.columns(pair), kShortestBanded) / kCellsPerWavefrontCell);
}

std::vector<Scratch> scratch_for(Context& context) { return std::vector<Scratch>(context.threads(), {&context}); }

}  // namespace

void align_similar(Context& context, Job& job) {
  if (job.strategy() != Strategy::automatic && job.strategy() != Strategy::wavefront) return;
  const auto costs = wavefront_costs(*job.shifted);
  if (!costs) {
    if (job.strategy() == Strategy::wavefront)
      context.warn({"other_strategy", "strategy",
                    say("used the band: the wavefront needs small match and mismatch scores and charged end gaps")});
    return;
  }
  std::vector<Pair*> candidates;
  for (Pair& pair : job.pending) {
    if (wavefront_budget(job, pair) > 0) candidates.push_back(&pair);
  }
  if (candidates.empty()) return;
  constexpr std::uint32_t kAnswered = UINT32_MAX;
  auto scratch = scratch_for(context);
  parallel_tasks(context, std::ssize(candidates), [&](Index task, int worker) {
    Pair& pair = *candidates[task];
    if (align_by_wavefront(job, pair, *costs, wavefront_budget(job, pair), scratch[worker])) pair.index = kAnswered;
  });
  job.settle([](Pair pair) { return pair.index == kAnswered; });
}

void align(Context& context, Job& job) {
  const Plan plan(context, job);
  auto scratch = scratch_for(context);
  parallel_tasks(context, std::ssize(plan.tasks()), [&](Index number, int worker) {
    if (worker == 0)
      context.progress("aligning", static_cast<double>(number) / static_cast<double>(plan.tasks().size()));
    const Task& task = plan.tasks()[number];
    if (!task.queries.empty()) {
      align_in_lanes(job, task.queries, task.targets, scratch[worker]);
    } else if (task.in_lanes) {
      align_in_lanes(job, task.pairs, scratch[worker]);
    } else {
      const Pair pair = task.pairs.front();
      const bool is_long = std::min(job.rows(pair), job.columns(pair)) >= kShortestBanded;
      const bool banded = job.strategy() == Strategy::band || (job.strategy() != Strategy::window && is_long);
      align_in_window(job, pair, banded, scratch[worker]);
    }
  });
}

}  // namespace biokern::align::cpu
