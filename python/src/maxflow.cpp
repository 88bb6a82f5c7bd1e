// Minimum cuts of grid graphs.
#include "tasks/maxflow/maxflow.hpp"

#include "python/src/tasks.hpp"

namespace biokern::python {
namespace {

using maxflow::Capacity;
/// The neighbours or 0, the terminal plane, and the forward and backward ones; all of one type.
using GraphTuple = std::tuple<int, const Pixels*, std::vector<const Pixels*>, std::vector<const Pixels*>>;

int rank_of(const GraphTuple& tuple) {
  const int rank = std::get<1>(tuple)->rank();
  if (rank != 2 && rank != 3) refuse("terminal has {} axes but must have two or three", rank);
  return rank;
}

template <class T>
maxflow::GraphView<T> view_of(const GraphTuple& tuple) {
  const auto& [neighbours, terminal, forward, backward] = tuple;
  maxflow::GraphView<T> graph{neighbours, terminal->view<T>()};
  for (const Pixels* plane : forward) graph.forward.push_back(plane->view<T>());
  for (const Pixels* plane : backward) graph.backward.push_back(plane->view<T>());
  return graph;
}

tasks::WholeGraph graph_of(const GraphTuple& tuple) {
  static_cast<void>(rank_of(tuple));
  if (std::get<1>(tuple)->scalar() == io::Scalar::f32) return tasks::WholeGraph(view_of<float>(tuple));
  return tasks::WholeGraph(view_of<Capacity>(tuple));
}

/// The fields of a `biokern.maxflow.Cut`.
template <class Cut>
nb::any to_pair(const Worker& worker, const Cut& cut, int rank) {
  return pack(share(cut.object, rank, &worker.context), cut.flow);
}

/// The same from the cut of `graph.view`. Real capacities give a real flow.
nb::any finish(Worker& worker, const tasks::WholeGraph& graph, const maxflow::Cut& cut, int rank,
               const tasks::SolveOptions& options = {}) {
  if (!graph.rounded) return to_pair(worker, cut, rank);
  return to_pair(worker, worker.run([&] {
    return refine(worker.context, graph, {Image<std::uint8_t>::copy_of(cut.object), cut.flow}, options);
  }),
                 rank);
}

nb::any solve_grid(Worker& worker, const GraphTuple& tuple, const Dict& keywords) {
  const auto options = options_from<tasks::SolveOptions>(keywords);
  std::optional<tasks::WholeGraph> graph;
  const auto cut = worker.run([&] { return solve(worker.context, graph.emplace(graph_of(tuple)).view, options); });
  return finish(worker, *graph, cut, rank_of(tuple), options);
}

std::vector<nb::any> solve_batch(Worker& worker, const std::vector<GraphTuple>& tuples) {
  std::vector<tasks::WholeGraph> graphs;
  const auto cuts = worker.run([&] {
    graphs.clear();
    std::vector<maxflow::GraphView<Capacity>> views;
    views.reserve(tuples.size());
    for (const GraphTuple& tuple : tuples) views.push_back(graphs.emplace_back(graph_of(tuple)).view);
    return maxflow::solve_batch(worker.context, views);
  });
  std::vector<nb::any> pairs;
  pairs.reserve(cuts.size());
  for (std::size_t i = 0; i < cuts.size(); ++i) pairs.push_back(finish(worker, graphs[i], cuts[i], rank_of(tuples[i])));
  return pairs;
}

Dict read_dimacs(Worker& worker, const io::Path& path, const std::vector<Index>& shape) {
  const auto grid =
      worker.run([&] { return io::read_dimacs(path, shape.empty() ? std::nullopt : std::optional(shape_of(shape))); });
  const int rank = grid.graph.terminal.shape().z == 1 ? 2 : 3;
  const auto shared = [&](const std::vector<Image<Capacity>>& planes) {
    nb::list all;
    for (const auto& plane : planes) all.append(share(plane, rank));
    return all;
  };
  return named({{"terminal", share(grid.graph.terminal, rank)},
                {"forward", shared(grid.graph.forward)},
                {"backward", shared(grid.graph.backward)},
                {"neighbours", to_python(grid.graph.neighbours)},
                {"direct_flow", to_python(grid.direct_flow)}});
}

}  // namespace

void bind_maxflow(nb::module_& module) {
  using maxflow::Solver;
  publish<tasks::SolveOptions>(module, "Solve");
  publish_task<tasks::Maxflow>(module, "Dimacs");
  module.def("offsets", [](int neighbours) {
    std::vector<std::tuple<int, int, int>> steps;
    for (const auto [x, y, z] : maxflow::offsets(neighbours)) steps.emplace_back(z, y, x);
    return steps;
  });
  module.def("solve_grid", solve_grid);
  module.def("solve_batch", solve_batch);
  module.def("read_dimacs", read_dimacs);
  module.def("solve_dimacs", [](Worker& worker, const io::Path& path, const Dict& keywords) {
    tasks::Maxflow task;
    task.file = path;
    static_cast<void>(perform(worker, task, keywords));
    return to_pair(worker, task.cut, task.cut.object.shape().z == 1 ? 2 : 3);
  });
  nb::class_<Solver>(module, "Solver")
      .def(
          "__init__",
          [](Solver* self, Worker& worker, const GraphTuple& graph) {
            new (self) Solver(worker.run([&] { return Solver(worker.context, graph_of(graph).view); }));
          },
          nb::keep_alive<1, 2>())
      .def("set_terminal",
           [](Solver& self, Worker& worker, const Pixels& terminal) {
             worker.perform([&] { self.set_terminal(terminal.view<Capacity>()); });
           })
      .def("solve", [](Solver& self, Worker& worker, int rank) {
        return to_pair(worker, worker.run([&] { return self.solve(); }), rank);
      });
}

}  // namespace biokern::python
