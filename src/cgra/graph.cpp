#include "cgra/graph.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace biokern::cgra {
namespace {

bool is_name(std::string_view text) {
  const auto starts = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  return !text.empty() && starts(text[0]) &&
         std::ranges::all_of(text, [&](char c) { return starts(c) || (c >= '0' && c <= '9'); });
}

void check_node(const Node& node) {
  if (!is_name(node.name)) refuse_node(node, "needs a name of letters, digits and _ that starts with no digit");
  const auto& [name, wanted] = info(node.op);
  if (node.operands.size() != wanted && !(node.op == Op::load && node.operands.empty()))
    refuse_node(node, "has {} operands but {} takes {}", node.operands.size(), name, wanted);
  const auto streams = std::ranges::count_if(node.operands, [](const Operand& o) { return !o.source.empty(); });
  if (streams > 3) refuse_node(node, "has 4 inputs but a processing element has 3; make one a constant");
  if (streams == 0 && !node.operands.empty() && node.op != Op::store)
    refuse_node(node, "has only constants; one operand must be a node");
  if (node.repeat < 1 || node.batch < 1 || node.ahead < 0 || std::max({node.repeat, node.batch, node.ahead}) > 1 << 30)
    refuse_node(node, "needs repeat and batch from 1, and ahead from 0, up to 2^30");
  double steps = 1;
  double reach = std::abs(static_cast<double>(node.base));
  for (const Loop& loop : node.loops) {
    if (loop.count < 1) refuse_node(node, "has a loop of {} steps but needs at least 1", loop.count);
    steps *= static_cast<double>(loop.count);
    reach += std::abs(static_cast<double>(loop.count) * static_cast<double>(loop.stride));
  }
  if (std::max(steps, reach) > 0x1p48) refuse_node(node, "counts beyond 2^48");
}

}  // namespace

Node& Graph::add(std::string name, Op op, std::vector<Operand> operands) {
  return nodes.emplace_back(Node{.name = std::move(name), .op = op, .operands = std::move(operands)});
}

void check_size(Index nodes, const Options& options) {
  if (nodes > options.max_nodes) refuse("the graph has more than {} nodes; raise --max-nodes", options.max_nodes);
}

std::vector<Edge> edges_of(const Graph& graph) {
  std::map<std::string_view, Index> numbers;
  for (const Node& node : graph.nodes) {
    check_node(node);
    if (!numbers.emplace(node.name, std::ssize(numbers)).second) refuse_node(node, "is defined twice");
  }
  std::vector<Edge> edges;
  for (Index target = 0; target < std::ssize(graph.nodes); ++target) {
    const Node& node = graph.nodes[target];
    for (Index k = 0; k < std::ssize(node.operands); ++k) {
      const std::string& name = node.operands[k].source;
      if (name.empty()) continue;
      const auto source = numbers.find(name);
      if (source == numbers.end()) refuse_node(node, "reads '{}', which is not defined", name);
      edges.push_back({source->second, target, k});
    }
  }
  if (std::ranges::count(graph.nodes, Op::store, &Node::op) == 0) refuse("the graph has no store, so it has no result");
  return edges;
}

}  // namespace biokern::cgra
