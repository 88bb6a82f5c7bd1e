// What the histograms of a box say about tumour and background.
#pragma once

#include "biokern/core/options.hpp"
#include "tumor/backends.hpp"

namespace biokern::tumor {

/// The levels from the 0.5th to the 99.5th percentile, widened to hold the object stroke's median.
[[nodiscard]] Window central_window(const Census& census);
[[nodiscard]] double level_variance(const Census& census);
/// For each level, ln Pr(level | object) - ln Pr(level | background), from 32 bins across `window`.
[[nodiscard]] std::vector<double> log_odds(const Census& census, Window window, Method method);

}  // namespace biokern::tumor
