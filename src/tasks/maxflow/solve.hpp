// Cuts of graphs as a user gives them: in integers or real numbers, and proved optimal on request.
#pragma once

#include <variant>

#include "biokern/maxflow/real.hpp"

namespace biokern::tasks {

struct SolveOptions {
  bool verify = false;
};

[[nodiscard]] OptionList describe(SolveOptions& options);

/// With `neighbours` 0, that follows from the number of planes.
using GivenGraph = std::variant<maxflow::GraphView<maxflow::Capacity>, maxflow::GraphView<float>>;

/// A graph in integers.
struct WholeGraph {
  /// Real capacities must be on the host. Throws InvalidInput.
  explicit WholeGraph(const GivenGraph& given);

  maxflow::GraphView<maxflow::Capacity> view;
  /// What `view` shows, if the capacities were real; with the scale of its flow.
  std::optional<maxflow::Quantised> rounded;
  /// Those real capacities.
  maxflow::GraphView<float> real;
};

/// Throws Error if the check that `options` ask for fails.
[[nodiscard]] maxflow::Cut solve(Context& context, const maxflow::GraphView<maxflow::Capacity>& graph,
                                 const SolveOptions& options);

/// The cut of a graph with real capacities, from the `first` one of its `view`.
[[nodiscard]] maxflow::RealCut refine(Context& context, const WholeGraph& graph, maxflow::Cut first,
                                      const SolveOptions& options);

}  // namespace biokern::tasks
