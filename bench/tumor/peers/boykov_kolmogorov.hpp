// Boykov and Kolmogorov's solver, from libmaxflow.
#pragma once

#include "biokern/maxflow.hpp"

namespace biokern::bench {

/// Builds its graph with exact reservations, solves it, and reads the cut. The graph's edges must be symmetric.
[[nodiscard]] maxflow::Cut boykov_kolmogorov(const maxflow::Graph<maxflow::Capacity>& graph);

}  // namespace biokern::bench
