// Making Warps: from pairs of points, and from other maps.
#pragma once

#include "biokern/gel/compare.hpp"
#include "core/function_ref.hpp"

namespace biokern::gel {

/// The first of the four controls that bear on `position` along an axis with `count`, and their weights. Beyond the
/// grid, its end cells carry on.
[[nodiscard]] std::pair<int, std::array<double, 4>> basis_at(double position, double spacing, int count);

struct Match {
  Landmark points;
  /// How firmly it fixes each coordinate on the other gel.
  Point weight{1, 1};
};

/// The warp over `shape` with `cells` along its longer side that follows `matches`, resisting bends by `stiffness`.
///
/// Affine maps cost nothing. Matches that miss by more than `tolerance` pixels lose their weight.
[[nodiscard]] Warp fit_warp(Shape shape, int cells, const std::vector<Match>& matches, double stiffness,
                            double tolerance = INFINITY);

/// Equal to `map` everywhere, if that is affine.
[[nodiscard]] Warp affine_warp(Shape shape, FunctionRef<Point(Point)> map);
/// `first` and then `second`, over `shape`, with the correlation of `second`.
[[nodiscard]] Warp composed(Shape shape, const Warp& first, const Warp& second);

}  // namespace biokern::gel
