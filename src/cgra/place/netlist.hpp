// A graph with `pass` nodes added. Every link takes the same time, so this alone decides the cycles, whatever the
// sites.
#pragma once

#include "cgra/graph.hpp"

namespace biokern::cgra {

/// What all netlists of a graph share.
struct Circuit {
  explicit Circuit(const Graph& source);

  const Graph& graph;
  std::vector<Edge> edges;
  /// Whether each edge lies on a short ring, where a `pass` would slow every iteration.
  std::vector<bool> is_recurrent;
  int ports = 0;
};

/// Vertices are the graph's nodes and then the passes. Links are the graph's edges and then each pass's input.
class Netlist {
 public:
  explicit Netlist(const Circuit& circuit);

  [[nodiscard]] const Circuit& circuit() const { return *circuit_; }
  [[nodiscard]] int nodes() const { return static_cast<int>(circuit_->graph.nodes.size()); }
  [[nodiscard]] int edges() const { return static_cast<int>(circuit_->edges.size()); }
  [[nodiscard]] int links() const { return static_cast<int>(sources_.size()); }
  [[nodiscard]] int passes() const { return links() - edges(); }
  [[nodiscard]] int vertices() const { return nodes() + passes(); }
  [[nodiscard]] int pes() const { return vertices() - circuit_->ports; }

  [[nodiscard]] int source(int link) const { return sources_[link]; }
  [[nodiscard]] int target(int link) const {
    return link < edges() ? static_cast<int>(circuit_->edges[link].target) : link - edges() + nodes();
  }
  [[nodiscard]] int input_of(int pass) const { return pass - nodes() + edges(); }
  [[nodiscard]] Op op(int vertex) const { return vertex < nodes() ? circuit_->graph.nodes[vertex].op : Op::pass; }
  /// For each vertex, the links that leave it.
  [[nodiscard]] std::vector<std::vector<int>> outputs() const;

  /// Feeds `links`, which have one source, through a new pass. Returns that pass's input.
  int add_pass(const std::vector<int>& links);
  /// The last pass takes its number.
  void remove_pass(int pass);

  /// With the passes named via0, via1 and so on.
  [[nodiscard]] Graph to_graph() const;

  friend auto operator<=>(const Netlist&, const Netlist&) = default;

 private:
  const Circuit* circuit_;
  std::vector<int> sources_;
};

}  // namespace biokern::cgra
