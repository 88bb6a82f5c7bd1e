// Minimum cuts of grid graphs.
#include "biokern/io/maxflow.hpp"

#include "python/src/values.hpp"

namespace biokern::python {
namespace {

using maxflow::Capacity;
/// The neighbours, the terminal plane, and the forward and backward ones.
using GraphTuple = std::tuple<int, const Pixels*, std::vector<const Pixels*>, std::vector<const Pixels*>>;

template <class T>
maxflow::GraphView<T> view_of(const GraphTuple& tuple) {
  const auto& [neighbours, terminal, forward, backward] = tuple;
  maxflow::GraphView<T> graph{neighbours, terminal->view<T>()};
  for (const Pixels* plane : forward) graph.forward.push_back(plane->view<T>());
  for (const Pixels* plane : backward) graph.backward.push_back(plane->view<T>());
  return graph;
}

nb::any to_planes(const maxflow::Graph<Capacity>& graph, int rank) {
  nb::list forward;
  nb::list backward;
  for (const auto& plane : graph.forward) forward.append(share(plane, rank));
  for (const auto& plane : graph.backward) backward.append(share(plane, rank));
  return pack(share(graph.terminal, rank), forward, backward, graph.neighbours);
}

nb::any to_pair(const Worker& worker, const maxflow::Cut& cut, int rank) {
  return pack(share(cut.object, rank, &worker.context), cut.flow);
}

}  // namespace

void bind_maxflow(nb::module_& module) {
  using maxflow::Solver;
  module.def("offsets", [](int neighbours) {
    std::vector<std::tuple<int, int, int>> steps;
    for (const auto [x, y, z] : maxflow::offsets(neighbours)) steps.emplace_back(z, y, x);
    return steps;
  });
  module.def("solve_grid", [](Worker& worker, const GraphTuple& graph) {
    return to_pair(worker, worker.run([&] { return maxflow::solve_grid(worker.context, view_of<Capacity>(graph)); }),
                   std::get<1>(graph)->rank());
  });
  module.def("solve_batch", [](Worker& worker, const std::vector<GraphTuple>& tuples) {
    std::vector<maxflow::GraphView<Capacity>> graphs(tuples.size());
    std::ranges::transform(tuples, graphs.begin(), view_of<Capacity>);
    const auto cuts = worker.run([&] { return maxflow::solve_batch(worker.context, graphs); });
    std::vector<nb::any> pairs;
    pairs.reserve(cuts.size());
    for (std::size_t i = 0; i < cuts.size(); ++i)
      pairs.push_back(to_pair(worker, cuts[i], std::get<1>(tuples[i])->rank()));
    return pairs;
  });
  module.def("quantise", [](Worker& worker, const GraphTuple& graph) {
    const auto quantised = worker.run([&] { return maxflow::quantise(view_of<float>(graph)); });
    return pack(to_planes(quantised.graph, std::get<1>(graph)->rank()), quantised.scale);
  });
  module.def("read_dimacs", [](Worker& worker, const io::Path& path, const std::vector<Index>& shape) {
    const auto grid = worker.run(
        [&] { return io::read_dimacs(path, shape.empty() ? std::nullopt : std::optional(shape_of(shape))); });
    return pack(to_planes(grid.graph, grid.graph.terminal.shape().z == 1 ? 2 : 3), grid.direct_flow);
  });
  nb::class_<Solver>(module, "Solver")
      .def(
          "__init__",
          [](Solver* self, Worker& worker, const GraphTuple& graph) {
            new (self) Solver(worker.run([&] { return Solver(worker.context, view_of<Capacity>(graph)); }));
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
