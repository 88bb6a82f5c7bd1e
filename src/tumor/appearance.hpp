// What the histograms of a box say about tumour and background.
#pragma once

#include "tumor/backends.hpp"

namespace biokern::tumor {

/// The levels from the 0.5th to the 99.5th percentile.
[[nodiscard]] Window central_window(const Census& census);
[[nodiscard]] double level_variance(const Census& census);
/// The paper's evidence: for each level, ln Pr(level | object) - ln Pr(level | background), from 32 bins.
[[nodiscard]] std::vector<double> log_odds(const Census& census);

}  // namespace biokern::tumor
