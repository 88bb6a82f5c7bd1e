// What follows from the units' counts of cycles.
#include "cgra/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "cgra/graph.hpp"

namespace biokern::cgra {
namespace {

/// The largest ratio of latency to initial tokens over the loops that `edges` form, and at least 1.
double recurrence_bound(const Graph& graph, const std::vector<Edge>& edges, double hop_cycles) {
  // An interval is too short if some loop gains time on it, so that the longest paths never settle.
  const auto too_short = [&](double interval) {
    std::vector<double> start(graph.nodes.size());
    bool changed = true;
    for (std::size_t round = 0; changed && round <= start.size(); ++round) {
      changed = false;
      for (const Edge& edge : edges) {
        const auto tokens = static_cast<double>(graph.nodes[edge.target].operands[edge.operand].initial.size());
        const double earliest = start[edge.source] + hop_cycles - tokens * interval;
        changed |= earliest > start[edge.target];
        start[edge.target] = std::max(start[edge.target], earliest);
      }
    }
    return changed;
  };
  double low = 1;
  double high = 1 + hop_cycles * static_cast<double>(edges.size());
  while (high - low > 1e-4) {
    const double middle = (low + high) / 2;
    (too_short(middle) ? low : high) = middle;
  }
  return std::round(low * 100) / 100;
}

}  // namespace

void summarise(Result& result, const Machine& machine) {
  const std::vector<Node>& nodes = result.graph.nodes;
  const auto firings = [&](Index node) { return uses_memory(nodes[node].op) ? 0 : result.activity[node][0]; };
  Index computing = 0;
  Index most = 0;
  for (Index node = 0; node < std::ssize(nodes); ++node) {
    if (!uses_memory(nodes[node].op)) ++result.pes_used;
    if (nodes[node].op != Op::pass) computing += firings(node);
    most = std::max(most, firings(node));
  }
  if (most == 0) return;
  const auto cycles = static_cast<double>(result.cycles);
  result.utilization = static_cast<double>(computing) / (static_cast<double>(result.pes_used) * cycles);
  result.initiation_interval = cycles / static_cast<double>(most);

  // Only edges that carry a token for every firing bind the rate. A node may lead others by the tokens in its queues.
  std::vector<Edge> edges = edges_of(result.graph);
  std::erase_if(edges, [&](const Edge& edge) {
    const Index fewer = std::min(firings(edge.source), firings(edge.target));
    return fewer == 0 || fewer < most - most / 100 - machine.array.queue_depth || nodes[edge.target].op == Op::merge;
  });
  result.least_interval = recurrence_bound(result.graph, edges, 1 + machine.array.link_cycles);
}

Table to_table(const Result& result) {
  const std::vector<Node>& nodes = result.graph.nodes;
  Table table;
  table.add("node", nodes, &Node::name);
  table.add("operation", nodes, [](const Node& node) { return info(node.op).name; });
  table.add("row", nodes, [](const Node& node) { return node.site->row; });
  table.add("column", nodes, [](const Node& node) { return node.site->column; });
  for (std::size_t state = 0; state < kStateNames.size(); ++state)
    table.add(std::string(kStateNames[state]), result.activity, [&](const auto& cycles) { return cycles[state]; });
  return table;
}

}  // namespace biokern::cgra
