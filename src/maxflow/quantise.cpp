// Real capacities as integers. The scale is a power of two, so the only error is the final rounding.
#include <cmath>

#include "biokern/maxflow/real.hpp"
#include "core/fail.hpp"
#include "maxflow/backends.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::maxflow {
namespace {

/// Capacities beyond the limits are lowered to them.
Graph<Capacity> rounded(const GraphView<float>& graph, double scale) {
  const Shape shape = graph.terminal.shape;
  const std::vector<Offset> steps = offsets(graph.neighbours);
  const auto convert = [&](ImageView<const float> plane, const Box& used, double limit) {
    Image<Capacity> whole(shape);
    for_each_node(used, [&](Index x, Index y, Index z) {
      whole(x, y, z) = static_cast<Capacity>(std::lround(std::clamp(plane(x, y, z) * scale, -limit, limit)));
    });
    return whole;
  };
  Graph<Capacity> result{graph.neighbours, convert(graph.terminal, Box::whole(shape), kMaxTerminal), {}, {}};
  for (std::size_t k = 0; k < steps.size(); ++k) {
    result.forward.push_back(convert(graph.forward[k], tails(shape, steps[k]), kMaxEdge));
    if (!graph.backward.empty())
      result.backward.push_back(convert(graph.backward[k], tails(shape, steps[k]), kMaxEdge));
  }
  return result;
}

template <class T>
T largest_edge_out_of(const GraphView<T>& graph, ImageView<const std::uint8_t> object) {
  const std::vector<Offset> steps = offsets(graph.neighbours);
  T largest = 0;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    const ImageView<const T>& backward = graph.backward.empty() ? graph.forward[k] : graph.backward[k];
    for_each_node(tails(object.shape, steps[k]), [&](Index x, Index y, Index z) {
      if (object(x, y, z) != object(x + steps[k].x, y + steps[k].y, z + steps[k].z))
        largest = std::max(largest, object(x, y, z) != 0 ? graph.forward[k](x, y, z) : backward(x, y, z));
    });
  }
  return largest;
}

}  // namespace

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

  const double scale = share > 0 ? std::ldexp(1.0, std::ilogb(1 / share)) : 1.0;
  return {rounded(graph, scale), scale};
}

Capacity largest_cut_edge(const GraphView<Capacity>& graph, ImageView<const std::uint8_t> object) {
  return largest_edge_out_of(graph, object);
}

RealCut refine(const GraphView<float>& graph, double scale, Cut cut,
               const std::function<Cut(const GraphView<Capacity>&)>& solve) {
  // A cut of a coarsely rounded graph may have small capacities that it should not have, so each is judged anew.
  for (bool may_be_finer = true; may_be_finer;) {
    double largest = largest_edge_out_of(graph, cut.object.view());
    for_each_node(Box::whole(graph.terminal.shape), [&](Index x, Index y, Index z) {
      largest =
          std::max<double>(largest, cut.object(x, y, z) != 0 ? -graph.terminal(x, y, z) : graph.terminal(x, y, z));
    });
    if (largest == 0 || largest * scale >= kMaxEdge / 1024.0) break;
    const int coarse = std::ilogb(scale);
    for (int power = std::ilogb(kMaxEdge / 16.0 / largest); power > coarse; power -= 4) {
      const double fine = std::ldexp(1.0, power);
      Cut other = solve(rounded(graph, fine).view());
      if (largest_edge_out_of(graph, other.object.view()) * fine <= kMaxEdge) {
        cut = std::move(other);
        scale = fine;
        break;
      }
      may_be_finer = false;
    }
  }
  return {std::move(cut.object), static_cast<double>(cut.flow) / scale};
}

RealCut solve_real(Context& context, const GraphView<float>& graph) {
  const auto solve = [&](const GraphView<Capacity>& whole) { return solve_grid(context, whole); };
  const Quantised first = quantise(graph);
  return refine(graph, first.scale, solve(first.graph.view()), solve);
}

}  // namespace biokern::maxflow
