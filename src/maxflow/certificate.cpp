// A proof of optimality: a feasible flow that leaves no path from any excess to any deficit.
#include <fmt/core.h>

#include "core/fail.hpp"
#include "maxflow/backends.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::maxflow {

std::optional<std::string> find_fault(const GraphView<Capacity>& graph, const Cut& cut,
                                      std::span<const Image<Capacity>> residuals) {
  require_planes(graph);
  const Shape shape = graph.terminal.shape;
  const std::vector<Offset> steps = offsets(graph.neighbours);
  require_same_shape(cut.object.shape(), "the cut", shape, "the grid");
  if (residuals.size() != steps.size()) refuse("{} residual planes for {} offsets", residuals.size(), steps.size());
  const auto index = [&](Index x, Index y, Index z) { return (z * shape.y + y) * shape.x + x; };

  Image<std::int64_t> excess(shape);
  Image<std::uint32_t> open(shape);  // Bit 2k: capacity is left towards +offset k; bit 2k + 1: towards -offset k.
  std::int64_t cost = 0;
  for_each_node(Box::whole(shape), [&](Index x, Index y, Index z) {
    const std::int64_t terminal = excess(x, y, z) = graph.terminal(x, y, z);
    cost += std::max<std::int64_t>(0, cut.object(x, y, z) != 0 ? -terminal : terminal);
  });
  Index overfull = 0;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    require_same_shape(residuals[k].shape(), "a residual plane", shape, "the grid");
    const Index stride = index(steps[k].x, steps[k].y, steps[k].z);
    for_each_node(tails(shape, steps[k]), [&](Index x, Index y, Index z) {
      const Index p = index(x, y, z);
      const Index q = p + stride;
      const std::int64_t forward = graph.forward[k](x, y, z);
      const std::int64_t backward = backward_plane(graph, k)(x, y, z);
      const std::int64_t flow = forward - residuals[k][p];
      overfull += flow > forward || -flow > backward ? 1 : 0;
      excess[p] -= flow;
      excess[q] += flow;
      if (flow < forward) open[p] |= 1U << (2 * k);
      if (-flow < backward) open[q] |= 2U << (2 * k);
      if (cut.object[p] != cut.object[q]) cost += cut.object[p] != 0 ? forward : backward;
    });
  }
  if (overfull > 0) return fmt::format("the flow exceeds the capacity of {} edges", overfull);

  Image<std::uint8_t> reached(shape);
  std::vector<Index> stack;
  const auto reach = [&](Index p) {
    if (std::exchange(reached[p], 1) == 0) stack.push_back(p);
  };
  for (Index p = 0; p < shape.size(); ++p) {
    if (excess[p] > 0) reach(p);
  }
  while (!stack.empty()) {
    const Index p = stack.back();
    stack.pop_back();
    if (excess[p] < 0) return fmt::format("more could flow to node {}", p);
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const Index stride = index(steps[k].x, steps[k].y, steps[k].z);
      if ((open[p] >> (2 * k) & 1) != 0) reach(p + stride);
      if ((open[p] >> (2 * k) & 2) != 0) reach(p - stride);
    }
  }
  if (reached != cut.object) return "the object is not the set that the source still reaches";
  if (cost != cut.flow) return fmt::format("the flow is given as {} but the cut costs {}", cut.flow, cost);
  return std::nullopt;
}

}  // namespace biokern::maxflow
