// A simulated cohort, and timed runs of `biokern batch` over it.
#pragma once

#include "harness/bench.hpp"
#include "io/files.hpp"

namespace biokern::bench {

using Words = std::vector<std::string>;

struct Study {
  std::string title;
  /// Arguments of `biokern simulate`.
  Words simulation;
  /// The manifest's columns after `id`, and their cells, in which {0} is a simulation's folder.
  std::string columns;
  std::string cells;
};

/// Its files go with it.
class Cohort {
 public:
  /// The rows take turns over `inputs` different simulations.
  Cohort(Study study, int inputs);
  Cohort(const Cohort&) = delete;
  Cohort& operator=(const Cohort&) = delete;
  ~Cohort();

  /// Writes a manifest of `rows`, and runs it into an empty folder. Throws unless every row ends with a result.
  Measurement run_anew(int rows, const Words& flags);
  /// Runs the same manifest into the same folder.
  [[nodiscard]] Measurement run_again(const Words& flags) const;

  [[nodiscard]] io::Path output() const { return folder_ / "out"; }
  /// The median of one of result.json's timings over the first `rows`.
  [[nodiscard]] double median_seconds(const std::string& timing, int rows) const;

 private:
  Study study_;
  int inputs_;
  io::Path folder_ = scratch("cohort");
};

}  // namespace biokern::bench
