// Many graphs at once: a thread each on the CPU, and side by side in one grid on the GPU.
#include <bit>
#include <map>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "maxflow/backends.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::maxflow {
namespace {

using Graphs = std::span<const GraphView<Capacity>>;

std::int64_t cost(const GraphView<Capacity>& graph, const Image<std::uint8_t>& object) {
  std::int64_t sum = 0;
  for_each_node(Box::whole(object.shape()), [&](Index x, Index y, Index z) {
    sum += std::max(0, object(x, y, z) != 0 ? -graph.terminal(x, y, z) : graph.terminal(x, y, z));
  });
  for (std::size_t k = 0; k < graph.forward.size(); ++k) {
    const Offset move = step(graph.neighbours, static_cast<int>(k));
    for_each_node(tails(object.shape(), move), [&](Index x, Index y, Index z) {
      if (object(x, y, z) == object(x + move.x, y + move.y, z + move.z)) return;
      sum += object(x, y, z) != 0 ? graph.forward[k](x, y, z) : backward_plane(graph, k)(x, y, z);
    });
  }
  return sum;
}

/// Stacks the `members` of `graphs` along z, with no edge between them, and solves the stack.
[[maybe_unused]] void solve_stacked(Context& context, Graphs graphs, const std::vector<Index>& members,
                                    std::vector<Cut>& cuts, FunctionRef<Cut(const GraphView<Capacity>&)> solve) {
  Shape shape{0, 0, 0};
  std::vector<Box> places;
  bool directed = false;
  for (const Index member : members) {
    const Shape own = graphs[member].terminal.shape;
    places.push_back({{0, own.x}, {0, own.y}, {shape.z, shape.z + own.z}});
    shape = {std::max(shape.x, own.x), std::max(shape.y, own.y), shape.z + own.z};
    directed = directed || !graphs[member].backward.empty();
  }
  Graph<Capacity> stack{graphs[members.front()].neighbours, {context, shape, Memory::pinned}, {}, {}};
  for (int k = 0; k < stack.neighbours / 2; ++k) {
    stack.forward.emplace_back(context, shape, Memory::pinned);
    if (directed) stack.backward.emplace_back(context, shape, Memory::pinned);
  }
  require_planes(stack.view());

  const auto count = static_cast<Index>(members.size());
  parallel_tasks(context, count, [&](Index i, int) {
    const GraphView<Capacity>& graph = graphs[members[i]];
    const auto paste = [&](ImageView<const Capacity> plane, Offset move, Image<Capacity>& target) {
      const ImageView<Capacity> slab = target.view().slices(places[i].z);
      std::fill_n(slab.data, slab.shape.size(), 0);
      const Box used = tails(plane.shape, move);
      for_each_node({{used.x.begin, used.x.begin + 1}, used.y, used.z}, [&](Index x, Index y, Index z) {
        std::copy_n(plane.row(y, z) + x, used.x.size(), slab.row(y, z) + x);
      });
    };
    paste(graph.terminal, {}, stack.terminal);
    for (int k = 0; k < stack.neighbours / 2; ++k) {
      paste(graph.forward[k], step(stack.neighbours, k), stack.forward[k]);
      if (directed) paste(backward_plane(graph, k), step(stack.neighbours, k), stack.backward[k]);
    }
  });
  const Cut all = solve(stack.view());
  parallel_tasks(context, count, [&](Index i, int) {
    Cut& cut = cuts[members[i]];
    cut.object = Image<std::uint8_t>::copy_of(all.object.view().crop(places[i]));
    cut.flow = cost(graphs[members[i]], cut.object);
  });
}

}  // namespace

std::vector<Cut> solve_batch(Context& context, Graphs graphs) {
  Work work;
  // Stacks hold graphs of like width and height, so that padding at most quadruples them.
  std::map<std::array<int, 3>, std::vector<Index>> stacks;
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    require_planes(graphs[i]);
    const ImageView<const Capacity>& terminal = graphs[i].terminal;
    if (terminal.memory == Memory::device) refuse("graph {} is on the GPU; solve it alone, or pass host memory", i);
    work.cpu_seconds += cpu_seconds(terminal.shape, graphs[i].neighbours);
    const auto size_class = [](Index size) {
      return static_cast<int>(std::bit_width(static_cast<std::size_t>(size - 1) / 64));
    };
    stacks[{graphs[i].neighbours, size_class(terminal.shape.x), size_class(terminal.shape.y)}].push_back(
        static_cast<Index>(i));
  }
  std::vector<Cut> cuts(graphs.size());
  dispatch(
      context, work,
      [&] {
        for (std::size_t i = 0; i < cuts.size(); ++i) cuts[i] = reference::make_engine(context, graphs[i])->solve();
      },
      [&] {
        parallel_tasks(context, std::ssize(cuts),
                       [&](Index i, int) { cuts[i] = cpu::make_engine(context, graphs[i])->solve(); });
      },
      [&](auto& gpu) {
        for (const auto& stack : stacks) {
          solve_stacked(context, graphs, stack.second, cuts,
                        [&](const GraphView<Capacity>& graph) { return gpu::make_engine(gpu, graph)->solve(); });
        }
      });
  return cuts;
}

}  // namespace biokern::maxflow
