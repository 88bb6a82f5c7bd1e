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
  /// Edges above `kMaxEdge` were lowered to it. A cut is then the file's if its `largest_cut_edge` is smaller.
  bool has_lowered_edges = false;

  /// The file's number for the grid's node `index`.
  [[nodiscard]] std::int64_t node_number(Index index) const;
};

inline constexpr Index kMaxDimacsNodes = Index{1} << 28;

/// `shape` replaces the file's `c regulargrid` line. Throws InvalidInput with the line of any fault, and for a grid of
/// more than `max_nodes` before any memory is taken.
///
/// Edges above `kMaxEdge` stand for infinity. Unless the caller `checks_cut`, they are refused if they could be cut.
[[nodiscard]] DimacsGrid read_dimacs(const std::filesystem::path& path, std::optional<Shape> shape = {},
                                     Index max_nodes = kMaxDimacsNodes, bool checks_cut = false);

}  // namespace biokern::io
