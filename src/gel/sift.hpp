// Telling the peaks of curvature that are spots from those on a smear, or on the rim of one large spot.
#pragma once

#include "gel/plan.hpp"

namespace biokern::gel {

/// Voids the markers on smears, and leaves one in the middle of each large spot that had several. They stay in raster
/// order.
void sift_markers(Context& context, const Plan& plan, std::vector<Marker>& markers);

}  // namespace biokern::gel
