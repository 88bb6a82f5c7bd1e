// Real capacities as integers. The scale is a power of two, so the only error is the final rounding.
#include <cmath>

#include "core/fail.hpp"
#include "maxflow/backends.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::maxflow {

Quantised quantise(const GraphView<float>& graph) {
  require_planes(graph);
  if (graph.terminal.memory == Memory::device) refuse("real capacities are on the GPU; pass integers, or host memory");
  const Shape shape = graph.terminal.shape;
  const std::vector<Offset> steps = offsets(graph.neighbours);

  double share = 0;  // The largest capacity as a share of its limit.
  for_each_node(Box::whole(shape), [&](Index x, Index y, Index z) {
    const double value = graph.terminal(x, y, z);
    if (std::isnan(value)) refuse("the terminal capacity at x={}, y={}, z={} is NaN", x, y, z);
    if (std::isfinite(value)) share = std::max(share, 2 * std::abs(value) / kMaxTerminal);
  });
  for (const auto* planes : {&graph.forward, &graph.backward}) {
    for (std::size_t k = 0; k < planes->size(); ++k) {
      for_each_node(tails(shape, steps[k]), [&](Index x, Index y, Index z) {
        const double value = (*planes)[k](x, y, z);
        if (!std::isfinite(value) || value < 0) {
          refuse("the edge at x={}, y={}, z={} has capacity {}; it must be finite and not negative", x, y, z, value);
        }
        share = std::max(share, value / kMaxEdge);
      });
    }
  }

  Quantised result{{graph.neighbours, {}, {}, {}}, share > 0 ? std::ldexp(1.0, std::ilogb(1 / share)) : 1.0};
  const auto convert = [&](ImageView<const float> plane, const Box& used) {
    Image<Capacity> rounded(shape);
    for_each_node(used, [&](Index x, Index y, Index z) {
      const double limit = kMaxTerminal;
      rounded(x, y, z) = static_cast<Capacity>(std::lround(std::clamp(plane(x, y, z) * result.scale, -limit, limit)));
    });
    return rounded;
  };
  result.graph.terminal = convert(graph.terminal, Box::whole(shape));
  for (std::size_t k = 0; k < steps.size(); ++k) {
    result.graph.forward.push_back(convert(graph.forward[k], tails(shape, steps[k])));
    if (!graph.backward.empty()) result.graph.backward.push_back(convert(graph.backward[k], tails(shape, steps[k])));
  }
  return result;
}

}  // namespace biokern::maxflow
