// What the parser, the placer and the engine all need to know about graphs.
#pragma once

#include "biokern/cgra.hpp"
#include "core/fail.hpp"

namespace biokern::cgra {

struct OpInfo {
  std::string_view name;
  /// Without those that order a load/store unit.
  std::size_t operands;
};

/// In the order of Op.
inline constexpr std::array<OpInfo, 23> kOps{
    {{"pass", 1},    {"add", 2},     {"sub", 2},    {"mul", 2},    {"and", 2},    {"or", 2},
     {"xor", 2},     {"shl", 2},     {"shr", 2},    {"lt", 2},     {"eq", 2},     {"min", 2},
     {"max", 2},     {"maxflag", 3}, {"select", 3}, {"cmpsel", 4}, {"steer", 2},  {"merge", 3},
     {"counter", 0}, {"load", 0},    {"store", 1},  {"gather", 1}, {"scatter", 2}}};

[[nodiscard]] constexpr const OpInfo& info(Op op) { return kOps.at(static_cast<std::size_t>(op)); }
[[nodiscard]] constexpr bool reads(Op op) { return op == Op::load || op == Op::gather; }
[[nodiscard]] constexpr bool writes(Op op) { return op == Op::store || op == Op::scatter; }
[[nodiscard]] constexpr bool is_indexed(Op op) { return op == Op::gather || op == Op::scatter; }
[[nodiscard]] constexpr bool uses_memory(Op op) { return reads(op) || writes(op); }
[[nodiscard]] constexpr bool has_loops(Op op) { return op == Op::counter || uses_memory(op); }
/// Whether its loops say how often it fires.
[[nodiscard]] inline bool is_counted(const Node& node) {
  return has_loops(node.op) && !(is_indexed(node.op) && node.loops.empty());
}
/// Whether that operand only orders accesses.
[[nodiscard]] constexpr bool is_after(Op op, Index operand) { return operand >= static_cast<Index>(info(op).operands); }

/// The product of the loops' counts.
[[nodiscard]] Index steps_of(const Node& node);
/// From the least value of its loops to past the greatest.
[[nodiscard]] Range reach_of(const Node& node);

struct Edge {
  Index source;
  Index target;
  Index operand;
};

/// Checks the graph, and resolves its names. Throws InvalidInput.
[[nodiscard]] std::vector<Edge> edges_of(const Graph& graph);
/// Without the `pass` nodes that `place` added.
[[nodiscard]] Graph without_routes(Graph graph);
void check_size(Index nodes, const Options& options);
void check_machine(Machine machine);

/// Such as "line 3: node 'x'".
[[nodiscard]] std::string mention(const Node& node);

template <class... Arguments>
[[noreturn]] void refuse_node(const Node& node, Pattern<Arguments...> pattern, const Arguments&... arguments) {
  refuse("{} {}", mention(node), say(pattern, arguments...));
}

}  // namespace biokern::cgra
