// The steps of aligning two gels.
#pragma once

#include "gel/compare/pattern.hpp"
#include "gel/compare/spline.hpp"

namespace biokern::gel {

/// As the public `align`. `other` has the scales of `reference`.
[[nodiscard]] Warp align(Context& context, const Pyramid& reference, const Pyramid& other,
                         const std::vector<Landmark>& landmarks);

/// The correlation of two sketches at their best shift.
[[nodiscard]] double likeness(Context& context, const Pattern& a, const Pattern& b);

/// For each square of `tile` pixels of the reference's pattern, where its slopes say that it lies on the other gel.
///
/// This is one Gauss-Newton step from `warp`, which must be right to a pixel or two. Weights are inverse variances.
[[nodiscard]] std::vector<Match> follow_slopes(Context& context, const Pattern& reference, const Pattern& other,
                                               const Warp& warp, Index tile);

}  // namespace biokern::gel
