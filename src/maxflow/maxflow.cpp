// Checks a graph and chooses the back end.
#include "biokern/maxflow.hpp"

#include "core/fail.hpp"
#include "maxflow/backends.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::maxflow {

std::vector<Offset> offsets(int neighbours) {
  if (neighbours != 4 && neighbours != 8 && !is_volume(neighbours)) {
    refuse("neighbours is {}; use 4 or 8 within slices, or 6 or 26 in a volume", neighbours);
  }
  std::vector<Offset> result(neighbours / 2);
  for (int k = 0; k < neighbours / 2; ++k) result[k] = step(neighbours, k);
  return result;
}

template <class T>
void require_planes(const GraphView<T>& graph) {
  const std::size_t planes = offsets(graph.neighbours).size();
  if (graph.forward.size() != planes || (!graph.backward.empty() && graph.backward.size() != planes)) {
    refuse(
        "the graph has {} forward and {} backward edge planes; {} neighbours need {} forward, and as many backward "
        "or none",
        graph.forward.size(), graph.backward.size(), graph.neighbours, planes);
  }
  const Shape shape = graph.terminal.shape;
  if (shape.x <= 0 || shape.y <= 0 || shape.z <= 0) refuse("the grid is {}; it needs a node", to_string(shape));
  // Back ends pad to whole blocks, add a guard at both ends, and number the nodes in 32 bits.
  const Index depth = is_volume(graph.neighbours) ? shape.z + 24 : shape.z + 2;
  if (round_up<Index>(shape.x, 32) * round_up<Index>(shape.y, 32) * depth > 2'000'000'000) {
    refuse("the grid is {}, over 2 billion nodes with its padding; crop it", to_string(shape));
  }
  for (std::size_t k = 0; k < planes; ++k) {
    for (const auto& plane : {graph.forward[k], backward_plane(graph, k)}) {
      require_same_shape(plane.shape, "an edge plane", shape, "the terminal plane");
      if ((plane.memory == Memory::device) != (graph.terminal.memory == Memory::device)) {
        refuse("only some of the graph's planes are on the GPU; put all or none there");
      }
    }
  }
}
template void require_planes(const GraphView<Capacity>&);
template void require_planes(const GraphView<float>&);

void require_on_host(ImageView<const Capacity> terminal) {
  if (terminal.memory == Memory::device) refuse("the terminals are on the GPU but the solver is not; pass host memory");
}

void require_edges(std::int64_t least, std::int64_t greatest) {
  if (least < 0) refuse("an edge has capacity {}; capacities cannot be negative", least);
  if (greatest > kMaxEdge) {
    refuse("an edge has capacity {}, so sums could overflow; scale all capacities until edges are at most {}", greatest,
           kMaxEdge);
  }
}

void require_terminals(std::int64_t least, std::int64_t greatest) {
  if (least < -kMaxTerminal || greatest > kMaxTerminal) {
    refuse("a terminal capacity is {}, so sums could overflow; {} is the most, and already fixes a node's side",
           std::max(-least, greatest), kMaxTerminal);
  }
}

Solver::Solver(Context& context, const GraphView<Capacity>& graph) : shape_(graph.terminal.shape) {
  require_planes(graph);
  engine_ = dispatch(
      context, {cpu_seconds(shape_, graph.neighbours), graph.terminal.memory},
      [&] { return reference::make_engine(context, graph); }, [&] { return cpu::make_engine(context, graph); },
      [&](auto& gpu) { return gpu::make_engine(gpu, graph); });
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::set_terminal(ImageView<const Capacity> terminal) {
  require_same_shape(terminal.shape, "the terminal plane", shape_, "the grid");
  engine_->set_terminal(terminal);
}

Cut Solver::solve() { return engine_->solve(); }

std::vector<Image<Capacity>> Solver::residuals() const { return engine_->residuals(); }

Cut solve_grid(Context& context, const GraphView<Capacity>& graph) { return Solver(context, graph).solve(); }

}  // namespace biokern::maxflow
