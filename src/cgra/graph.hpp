// What the parser, the placer and the engine all need to know about graphs.
#pragma once

#include "biokern/cgra.hpp"
#include "core/fail.hpp"

namespace biokern::cgra {

struct OpInfo {
  std::string_view name;
  /// A load's one operand is optional.
  std::size_t operands;
};

/// In the order of Op.
inline constexpr std::array<OpInfo, 21> kOps{
    {{"pass", 1},   {"add", 2},    {"sub", 2},   {"mul", 2},   {"and", 2},     {"or", 2},   {"xor", 2},
     {"shl", 2},    {"shr", 2},    {"lt", 2},    {"eq", 2},    {"min", 2},     {"max", 2},  {"maxflag", 3},
     {"select", 3}, {"cmpsel", 4}, {"steer", 2}, {"merge", 3}, {"counter", 0}, {"load", 1}, {"store", 1}}};

[[nodiscard]] constexpr const OpInfo& info(Op op) { return kOps.at(static_cast<std::size_t>(op)); }
[[nodiscard]] constexpr bool uses_memory(Op op) { return op == Op::load || op == Op::store; }
[[nodiscard]] constexpr bool has_loops(Op op) { return op == Op::counter || uses_memory(op); }

struct Edge {
  Index source;
  Index target;
  Index operand;
};

/// Checks the graph, and resolves its names. Throws InvalidInput.
[[nodiscard]] std::vector<Edge> edges_of(const Graph& graph);
void check_size(Index nodes, const Options& options);
void check_machine(Machine machine);

template <class... Arguments>
[[noreturn]] void refuse_node(const Node& node, Pattern<Arguments...> pattern, const Arguments&... arguments) {
  refuse("{}node '{}' {}", node.line > 0 ? fmt::format("line {}: ", node.line) : "", node.name,
         say(pattern, arguments...));
}

}  // namespace biokern::cgra
