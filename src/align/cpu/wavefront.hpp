// The wavefront algorithm (Marco-Sola et al. 2021), whose time grows with the differences between two sequences.
#pragma once

#include <optional>

#include "align/cpu/scratch.hpp"
#include "align/job.hpp"

namespace biokern::align::cpu {

/// Scoring restated so that equal letters cost nothing. A gap of L letters costs `open + L * extend`.
struct Costs {
  int mismatch;
  int open;
  int extend;
  /// Twice what one unit of cost takes from G.
  int unit;
};

/// Empty unless the scoring compares letters, charges all ends, and gives small positive costs.
[[nodiscard]] std::optional<Costs> wavefront_costs(const Shifted& scoring);

/// Answers the pair, unless that takes, or is heading for, more than `budget` cells.
[[nodiscard]] bool align_by_wavefront(Job& job, Pair pair, Costs costs, Index budget, Scratch& scratch);

}  // namespace biokern::align::cpu
