// The range of a plane of capacities.
#pragma once

#include "biokern/maxflow.hpp"

namespace biokern::maxflow {

/// Both start from 0.
struct Extremes {
  Capacity least = 0;
  Capacity greatest = 0;
};

[[nodiscard]] Extremes extremes(Context& context, ImageView<const Capacity> plane);

}  // namespace biokern::maxflow
