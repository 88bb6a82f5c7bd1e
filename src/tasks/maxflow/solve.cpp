#include "tasks/maxflow/solve.hpp"

#include "core/fail.hpp"
#include "core/host_copy.hpp"

namespace biokern::tasks {
namespace {

using maxflow::Capacity;

template <class T>
maxflow::GraphView<T> with_neighbours(maxflow::GraphView<T> graph) {
  if (graph.neighbours != 0) return graph;
  const std::size_t planes = graph.forward.size();
  if (planes != 2 && planes != 4 && planes != 3 && planes != 13)
    refuse("forward has {} planes but must have 2, 4, 3 or 13, one for each of offsets(neighbours)", planes);
  graph.neighbours = 2 * static_cast<int>(planes);
  return graph;
}

}  // namespace

OptionList describe(SolveOptions& options) {
  return {option("verify", options.verify, "Prove the answer optimal with an independent check")};
}

WholeGraph::WholeGraph(const GivenGraph& given) {
  if (const auto* planes = std::get_if<maxflow::GraphView<float>>(&given)) {
    real = with_neighbours(*planes);
    view = rounded.emplace(maxflow::quantise(real)).graph.view();
  } else {
    view = with_neighbours(std::get<maxflow::GraphView<Capacity>>(given));
  }
}

maxflow::Cut solve(Context& context, const maxflow::GraphView<Capacity>& graph, const SolveOptions& options) {
  if (!options.verify) return maxflow::solve_grid(context, graph);
  maxflow::Solver solver(context, graph);
  maxflow::Cut cut = solver.solve();

  maxflow::GraphView<Capacity> checked = graph;
  std::vector<Image<Capacity>> copies;
  const auto fetch = [&](ImageView<const Capacity>& plane) { plane = on_host(context, plane, copies.emplace_back()); };
  fetch(checked.terminal);
  std::ranges::for_each(checked.forward, fetch);
  std::ranges::for_each(checked.backward, fetch);
  if (const auto fault = maxflow::find_fault(checked, {on_host(context, cut.object), cut.flow}, solver.residuals()))
    fail("the check failed: {}", *fault);
  return cut;
}

maxflow::RealCut refine(Context& context, const WholeGraph& graph, maxflow::Cut first, const SolveOptions& options) {
  return maxflow::refine(graph.real, graph.rounded->scale, std::move(first),
                         [&](const maxflow::GraphView<Capacity>& finer) { return solve(context, finer, options); });
}

}  // namespace biokern::tasks
