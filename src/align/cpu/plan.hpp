// Choosing between lanes and the window for each pair, and cutting the work into tasks for the threads.
#pragma once

#include <vector>

#include "align/job.hpp"

namespace biokern::align::cpu {

/// Rough costs, counted in vectors of cells.
class Prices {
 public:
  Prices(const Job& job, int lanes);

  [[nodiscard]] int lanes() const { return lanes_; }
  /// Against 1 where the lanes share their query.
  [[nodiscard]] double lookup() const { return lookup_; }
  /// Whether a pair is long enough for a band to save more than finding it costs.
  [[nodiscard]] bool is_long(int rows, int columns) const;
  [[nodiscard]] bool fits_lanes(int rows, int columns) const;
  /// Of a whole vector of such pairs.
  [[nodiscard]] double in_lanes(int rows, int columns) const;
  /// Of one, which if it is long is taken to be related, except where a grid could use lanes.
  [[nodiscard]] double in_window(int rows, int columns) const;

 private:
  int lanes_;
  bool traces_;
  bool local_;
  bool is_grid_;
  int beyond_lanes_;
  bool has_bands_;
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
  /// Reorders the job's pending pairs. With 0 `lanes`, all go to the window.
  Plan(Context& context, Job& job, int lanes);

  /// The dearest first.
  [[nodiscard]] std::span<const Task> tasks() const { return tasks_; }

 private:
  void add_window(const Pair& pair);
  [[nodiscard]] Pooled<std::uint32_t> longest_first(const Encoded& sequences);
  /// Whether so many letters fill enough of a group of that width to share a query.
  [[nodiscard]] bool fills_lanes(double letters, int columns) const;
  void share_queries();
  void group_by_query();
  void group_pairs(bool only_if_cheaper);

  Context& context_;
  Job& job_;
  Prices prices_;
  Pooled<std::uint32_t> queries_;
  Pooled<std::uint32_t> targets_;
  /// The pairs that `group_by_query` took out of those pending.
  Pooled<Pair> grouped_;
  std::vector<Task> tasks_;
};

}  // namespace biokern::align::cpu
