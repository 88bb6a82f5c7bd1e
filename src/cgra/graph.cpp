#include "cgra/graph.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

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
  if (node.operands.size() < wanted || (node.operands.size() > wanted && !uses_memory(node.op)))
    refuse_node(node, "has {} operands but {} takes {}", node.operands.size(), name, wanted);
  const auto streams = std::count_if(node.operands.begin(), node.operands.begin() + static_cast<Index>(wanted),
                                     [](const Operand& o) { return !o.source.empty(); });
  if (streams > 3) refuse_node(node, "has 4 inputs but a processing element has 3; make one a constant");
  if (streams == 0 && !is_counted(node)) refuse_node(node, "has only constants; one operand must be a node");
  for (const Operand& after : node.operands | std::views::drop(wanted)) {
    if (after.source.empty()) refuse_node(node, "comes after a constant; only a node can order it");
    if (after.ahead < 0 || std::min(after.every, after.grants) < 1 ||
        std::max({after.ahead, after.every, after.grants}) > Index{1} << 48)
      refuse_node(node, "needs every and grants from 1, and ahead from 0, up to 2^48");
  }
  if (node.repeat < 1 || node.batch < 1 || std::max(node.repeat, node.batch) > 1 << 30)
    refuse_node(node, "needs repeat and batch from 1 to 2^30");
  if (node.batch != 1 && !writes(node.op)) refuse_node(node, "has a batch, which only stores take; see grants");
  if (node.size < 0 || node.size > Index{1} << 31) refuse_node(node, "needs a size from 1 to 2^31");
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

std::string mention(const Node& node) {
  return fmt::format("{}node '{}'", node.line > 0 ? fmt::format("line {}: ", node.line) : "", node.name);
}

Index steps_of(const Node& node) {
  Index steps = 1;
  for (const Loop& loop : node.loops) steps *= loop.count;
  return steps;
}

Range reach_of(const Node& node) {
  Range reach{node.base, node.base + 1};
  for (const Loop& loop : node.loops) (loop.stride < 0 ? reach.begin : reach.end) += (loop.count - 1) * loop.stride;
  return reach;
}

Graph without_routes(Graph graph) {
  std::map<std::string, std::string> sources;
  std::erase_if(graph.nodes, [&](const Node& node) {
    const bool is_route = node.op == Op::pass && node.site && node.name.starts_with("via") && node.name.size() > 3 &&
                          node.name.find_first_not_of("0123456789_", 3) == std::string::npos &&
                          node.operands[0].initial.empty();
    if (!is_route) return false;
    // One that closes a ring of such nodes stays.
    std::string source = node.operands[0].source;
    while (sources.contains(source)) source = sources[source];
    return source != node.name && sources.emplace(node.name, source).second;
  });
  for (Node& node : graph.nodes) {
    for (Operand& operand : node.operands) {
      while (sources.contains(operand.source)) operand.source = sources[operand.source];
    }
  }
  return graph;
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
  if (std::ranges::none_of(graph.nodes, writes, &Node::op)) refuse("the graph has no store, so it has no result");
  return edges;
}

std::vector<Link> links_of(const Graph& graph) {
  std::vector<Link> links;
  for (const auto [source, target, operand] : edges_of(graph))
    links.push_back({source, target, is_after(graph.nodes[target].op, operand)});
  return links;
}

}  // namespace biokern::cgra
