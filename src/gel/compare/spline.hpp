// Fitting a Warp to pairs of points.
#pragma once

#include "biokern/gel/compare.hpp"

namespace biokern::gel {

struct Match {
  Landmark points;
  double weight = 1;
};

/// The warp over `shape` with `cells` along its longer side that follows `matches`, resisting bends by `stiffness`.
///
/// Affine maps cost nothing. Matches that miss by more than `tolerance` pixels lose their weight.
[[nodiscard]] Warp fit_warp(Shape shape, int cells, const std::vector<Match>& matches, double stiffness,
                            double tolerance);

}  // namespace biokern::gel
