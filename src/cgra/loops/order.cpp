// Time is counted in iterations of the loops that two accesses share. If the later one never comes to an address fewer
// than D iterations after the earlier, it may lead by D iterations' worth of accesses.
#include "cgra/loops/order.hpp"

#include <algorithm>

#include "cgra/tokens.hpp"

namespace biokern::cgra::loops {
namespace {

class Orderer {
 public:
  explicit Orderer(Graph& graph) : graph_(graph), inputs_(graph.nodes.size()) {
    for (const auto [source, target, operand] : edges_of(graph)) {
      const Node& node = graph.nodes[target];
      if (node.op != Op::steer && node.op != Op::merge && node.operands[operand].initial.empty())
        inputs_[target].push_back(source);
    }
  }

  /// `first` stands above `second` in the program.
  void order(const Access& first, const Access& second) {
    Node& upper = graph_.nodes[first.node];
    Node& lower = graph_.nodes[second.node];
    const Range a = addresses_of(upper);
    const Range b = addresses_of(lower);
    const Range both{std::max(a.begin, b.begin), std::min(a.end, b.end)};
    if (both.begin >= both.end || (reads(upper.op) && reads(lower.op))) return;
    const auto shared = std::ranges::mismatch(first.nest, second.nest).in1 - first.nest.begin();
    Index iterations = 1;
    for (Index k = 0; k < shared; ++k) iterations *= upper.loops[k].count;
    if (!feeds(first.node, second.node)) wait(lower, upper, iterations, both, 0);
    wait(upper, lower, iterations, both, 1);
  }

 private:
  static Range addresses_of(const Node& node) {
    Range reach = reach_of(node);
    if (is_indexed(node.op)) reach.end += node.size - 1;
    return reach;
  }

  /// Whether every firing of `target` needs the same firing of `source`.
  [[nodiscard]] bool feeds(Index source, Index target) const {
    std::vector<bool> seen(inputs_.size());
    for (std::vector open{target}; !open.empty() && !seen[source];) {
      const Index node = open.back();
      open.pop_back();
      for (const Index input : inputs_[node]) {
        if (!seen[input]) open.push_back(input);
        seen[input] = true;
      }
    }
    return seen[source];
  }

  /// `least` is 0 if `earlier` comes first within an iteration, and else 1.
  void wait(Node& later, const Node& earlier, Index iterations, Range both, Index least) {
    const Index distance = distance_of(later, earlier, iterations, both, least);
    if (distance >= iterations) return;
    const Index grants = steps_of(later) / iterations;
    later.operands.push_back({.source = earlier.name,
                              .ahead = distance * grants,
                              .every = steps_of(earlier) / iterations,
                              .grants = grants});
  }

  /// Walks through both sequences of addresses. `iterations` if they never meet; `least` if that cannot be known.
  Index distance_of(const Node& later, const Node& earlier, Index iterations, Range both, Index least) {
    const Index work = steps_of(later) + steps_of(earlier) + both.end - both.begin;
    if (is_indexed(later.op) || is_indexed(earlier.op) || work > budget_) return least;
    budget_ -= work;
    std::vector<std::int32_t> touched(both.end - both.begin, -1);
    const auto walk = [&](Sequence& addresses, Index steps, const auto& visit) {
      for (; steps > 0; --steps, addresses.advance()) {
        const Index address = addresses.value();
        if (address >= both.begin && address < both.end) visit(touched[address - both.begin]);
      }
    };
    Sequence early(earlier);
    Sequence late(later);
    const Index early_steps = steps_of(earlier) / iterations;
    const Index late_steps = steps_of(later) / iterations;
    Index distance = iterations;
    for (std::int32_t now = 0; now < iterations && distance > least; ++now) {
      if (now >= least) walk(early, early_steps, [&](std::int32_t& when) { when = now - static_cast<int>(least); });
      walk(late, late_steps, [&](std::int32_t when) {
        if (when >= 0) distance = std::min<Index>(distance, now - when);
      });
    }
    return distance;
  }

  Graph& graph_;
  /// For each node, the sources that fire once for each of its firings.
  std::vector<std::vector<Index>> inputs_;
  /// The addresses that may still be walked through.
  Index budget_ = Index{1} << 26;
};

}  // namespace

void order_accesses(Graph& graph, const std::vector<Access>& accesses) {
  Orderer orderer(graph);
  for (std::size_t second = 0; second < accesses.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) orderer.order(accesses[first], accesses[second]);
  }
}

}  // namespace biokern::cgra::loops
