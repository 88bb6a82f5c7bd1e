// Graphs for the solver's tests, and solving with a certificate.
#pragma once

#include "biokern/maxflow.hpp"
#include "support/backends.hpp"

namespace biokern::maxflow {

struct Recipe {
  Shape shape;
  int neighbours = 4;
  Capacity edge = 100;
  Capacity terminal = 100;
  bool directed = true;
};

inline Image<Capacity> random_terminals(Shape shape, Capacity limit, std::uint64_t seed) {
  Random random(seed, 1);
  Image<Capacity> terminal(shape);
  for (Capacity& value : terminal) {
    value = random.below(3) == 0 ? 0 : static_cast<Capacity>(random.below(2 * Index{limit} + 1) - limit);
  }
  return terminal;
}

/// A third of the capacities are zero, which makes ties and dead ends.
inline Graph<Capacity> random_graph(const Recipe& recipe, std::uint64_t seed = 1) {
  Random random(seed);
  const auto edges = [&] {
    Image<Capacity> plane(recipe.shape);
    for (Capacity& value : plane)
      value = random.below(3) == 0 ? 0 : static_cast<Capacity>(1 + random.below(recipe.edge));
    return plane;
  };
  Graph<Capacity> graph{recipe.neighbours, random_terminals(recipe.shape, recipe.terminal, seed), {}, {}};
  for (int k = 0; k < recipe.neighbours / 2; ++k) {
    graph.forward.push_back(edges());
    if (recipe.directed) graph.backward.push_back(edges());
  }
  return graph;
}

/// One corridor that winds through the whole slice, from a source to a sink, with a bottleneck half way.
inline Graph<Capacity> winding_graph(Index side) {
  Graph<Capacity> graph{4, Image<Capacity>({side, side}), {}, {}};
  graph.forward.emplace_back(Shape{side, side}, 9);
  graph.forward.emplace_back(Shape{side, side}, 0);
  for (Index y = 0; y < side; ++y) graph.forward[1](y % 2 == 0 ? side - 1 : 0, y) = y == side / 2 ? 4 : 9;
  graph.terminal(0, 0) = 50;
  graph.terminal(side / 2, side - 1) = -50;
  return graph;
}

/// Odd, flat and single-node shapes; strong and weak terminals; capacities at the limits.
inline std::vector<Recipe> awkward_recipes() {
  return {{{1, 1}, 4},
          {{70, 1}, 8},
          {{1, 1, 19}, 6},
          {{32, 16}, 8, 3, 2},
          {{37, 29}, 4, 500, 20, false},
          {{19, 21, 3}, 8, 32767, 40000},
          {{17, 9}, 26, 32768, 90000},
          {{16, 8, 8}, 6, 2, 3},
          {{13, 11, 9}, 6, 300, 10, false},
          {{9, 10, 6}, 26, kMaxEdge, kMaxTerminal},
          {{16, 8, 8}, 26, 20, 60, false}};
}

inline Cut certified(Solver& solver, const Graph<Capacity>& graph) {
  Cut cut = solver.solve();
  EXPECT_EQ(find_fault(graph.view(), cut, solver.residuals()), std::nullopt) << to_string(graph.terminal.shape());
  return cut;
}

inline Cut certified(Context& context, const Graph<Capacity>& graph) {
  Solver solver(context, graph.view());
  return certified(solver, graph);
}

inline void expect_same(const Cut& a, const Cut& b) {
  EXPECT_EQ(a.flow, b.flow);
  EXPECT_TRUE(test::same_pixels(a.object, b.object));
}

}  // namespace biokern::maxflow
