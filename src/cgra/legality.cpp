// The placement check, which shares no code with the placer.
#include <map>

#include "cgra/graph.hpp"

namespace biokern::cgra {

void check_placement(const Graph& graph, const Machine& machine) {
  const int rows = machine.array.rows;
  const int columns = machine.array.columns;
  const auto in_row = [&](Site site) { return site.row >= 0 && site.row < rows; };
  const auto in_column = [&](Site site) { return site.column >= 0 && site.column < columns; };
  std::map<std::pair<int, int>, std::string> owners;
  for (const Node& node : graph.nodes) {
    if (!node.site) refuse_node(node, "has no site");
    const Site site = *node.site;
    const bool at_an_end = (in_row(site) && (site.column == -1 || site.column == columns)) ||
                           (in_column(site) && (site.row == -1 || site.row == rows));
    if (!(uses_memory(node.op) ? at_an_end : in_row(site) && in_column(site)))
      refuse_node(node, "is at {},{}, where there is no unit of its kind", site.row, site.column);
    const auto [owner, is_new] = owners.emplace(std::pair{site.row, site.column}, node.name);
    if (!is_new) refuse_node(node, "shares its site with '{}'", owner->second);
  }
  for (const Edge& edge : edges_of(graph)) {
    const Node& source = graph.nodes[edge.source];
    const Node& target = graph.nodes[edge.target];
    const Site a = *source.site;
    const Site b = *target.site;
    if (!(a.row == b.row && in_row(a)) && !(a.column == b.column && in_column(a)))
      refuse_node(target, "shares no row or column with '{}'", source.name);
    if (const Index tokens = std::ssize(target.operands[edge.operand].initial); tokens > machine.array.queue_depth)
      refuse_node(target, "has {} initial tokens but array.queue_depth is {}", tokens, machine.array.queue_depth);
  }
}

}  // namespace biokern::cgra
