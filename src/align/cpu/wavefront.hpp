// The wavefront algorithm (Marco-Sola et al. 2021), whose time grows with the differences between two sequences.
#pragma once

#include <optional>

#include "align/cpu/scratch.hpp"
#include "align/job.hpp"

namespace biokern::align::cpu {

/// Scoring restated so that equal letters cost nothing.
struct Costs {
  struct Gap {
    int open;
    int extend;

    [[nodiscard]] Index operator()(Index length) const { return length == 0 ? 0 : open + length * extend; }
    friend bool operator==(const Gap&, const Gap&) = default;
  };

  int mismatch;
  Gap gap;
  Gap query_start;
  Gap query_end;
  Gap target_start;
  Gap target_end;
  /// Twice what one unit of cost takes from G.
  int unit;
};

/// Empty unless the scoring is global, compares the bases at least, and gives small positive costs.
[[nodiscard]] std::optional<Costs> wavefront_costs(const Shifted& scoring);

/// Answers a pair whose letters are compared, unless that takes, or is heading for, more than `budget` cells.
[[nodiscard]] bool align_by_wavefront(Job& job, Pair pair, const Costs& costs, Index budget, Scratch& scratch);

}  // namespace biokern::align::cpu
