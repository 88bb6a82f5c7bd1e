// Minimum cuts with real capacities, of which huge ones may stand for infinity.
#pragma once

#include <functional>

#include "biokern/maxflow.hpp"

namespace biokern::maxflow {

struct RealCut {
  /// As in `Cut`.
  Image<std::uint8_t> object;
  double flow = 0;
};

/// The cut of a graph in host memory, rounded at a scale that suits the capacities that are cut.
///
/// Where those are far below the largest, the graph is solved again at a finer scale, with the largest lowered to what
/// integers can hold. That changes no cut unless a lowered edge is cut, and then the scale is made coarser again.
/// Throws as `quantise` does.
[[nodiscard]] RealCut solve_real(Context& context, const GraphView<float>& graph);

/// The rest of `solve_real`, given the cut at the `scale` that `quantise` chose, and a way to solve again.
[[nodiscard]] RealCut refine(const GraphView<float>& graph, double scale, Cut cut,
                             const std::function<Cut(const GraphView<Capacity>&)>& solve);

/// The largest edge that leads out of `object`.
[[nodiscard]] Capacity largest_cut_edge(const GraphView<Capacity>& graph, ImageView<const std::uint8_t> object);

}  // namespace biokern::maxflow
