// The spots of the fused image, on one of the originals.
#pragma once

#include "gel/compare/scans.hpp"

namespace biokern::gel {

/// One image of a study, with its spots bright.
struct Original {
  const Scan& scan;
  const Warp& warp;
  Image<float> values;
};

/// Fits the height of each spot, which keeps its place and shape.
[[nodiscard]] std::vector<double> measure(Context& context, const Original& original, const std::vector<Spot>& spots);

/// Sets the residual of `part`, and which spots are matched: those that lie where the warp puts them, as do the strong
/// spots around them. One that is merely absent is matched.
void check_matches(Context& context, const Original& original, const Comparison& comparison, Part& part);

}  // namespace biokern::gel
