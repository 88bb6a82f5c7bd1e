// Grid graphs in the DIMACS maximum-flow format. docs/maxflow.md says how a file describes its grid.
#pragma once

#include <filesystem>

#include "biokern/maxflow.hpp"

namespace biokern::io {

struct DimacsGrid {
  maxflow::Graph<maxflow::Capacity> graph;
  /// What passes from source to sink directly or through one node: add it to the graph's flow.
  std::int64_t direct_flow = 0;
  std::int64_t source = 0;
  std::int64_t sink = 0;

  /// The file's number for the grid's node `index`.
  [[nodiscard]] std::int64_t node_number(Index index) const;
};

inline constexpr Index kMaxDimacsNodes = Index{1} << 28;

/// `shape` replaces the file's `c regulargrid` line. Throws InvalidInput with the line of any fault, and for a grid of
/// more than `max_nodes` before any memory is taken.
[[nodiscard]] DimacsGrid read_dimacs(const std::filesystem::path& path, std::optional<Shape> shape = {},
                                     Index max_nodes = kMaxDimacsNodes);

}  // namespace biokern::io
