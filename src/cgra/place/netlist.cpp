#include "cgra/place/netlist.hpp"

#include <algorithm>
#include <set>

namespace biokern::cgra {

Circuit::Circuit(const Graph& source)
    : graph(source),
      edges(edges_of(source)),
      is_recurrent(edges.size()),
      ports(static_cast<int>(std::ranges::count_if(source.nodes, uses_memory, &Node::op))) {
  // A unit that may lead by this many accesses hides a few more hops.
  constexpr Index kLongLead = 8;
  std::vector<std::vector<std::size_t>> inputs(graph.nodes.size());
  std::vector<std::vector<Index>> followers(graph.nodes.size());
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const Edge& edge = edges[i];
    if (graph.nodes[edge.target].operands[edge.operand].ahead >= kLongLead) continue;
    inputs[edge.target].push_back(i);
    followers[edge.source].push_back(edge.target);
  }
  for (Index start = 0; start < std::ssize(graph.nodes); ++start) {
    std::vector<bool> reached(graph.nodes.size());
    for (std::vector open{start}; !open.empty();) {
      const Index node = open.back();
      open.pop_back();
      for (const Index next : followers[node]) {
        if (!reached[next]) open.push_back(next);
        reached[next] = true;
      }
    }
    for (const std::size_t i : inputs[start]) is_recurrent[i] = reached[edges[i].source];
  }
}

Netlist::Netlist(const Circuit& circuit) : circuit_(&circuit) {
  sources_.reserve(circuit.edges.size());
  for (const Edge& edge : circuit.edges) sources_.push_back(static_cast<int>(edge.source));
}

std::vector<std::vector<int>> Netlist::outputs() const {
  std::vector<std::vector<int>> leaving(vertices());
  for (int link = 0; link < links(); ++link) leaving[source(link)].push_back(link);
  return leaving;
}

int Netlist::add_pass(const std::vector<int>& links) {
  const int origin = source(links.front());
  for (const int link : links) sources_[link] = vertices();
  sources_.push_back(origin);
  return this->links() - 1;
}

void Netlist::remove_pass(int pass) {
  const int origin = source(input_of(pass));
  const int last = vertices() - 1;
  std::ranges::replace(sources_, pass, origin);
  sources_[input_of(pass)] = sources_.back();
  sources_.pop_back();
  std::ranges::replace(sources_, last, pass);
}

Graph Netlist::to_graph() const {
  Graph graph = circuit_->graph;
  std::set<std::string> taken;
  for (const Node& node : graph.nodes) {
    if (node.name.starts_with("via")) taken.insert(node.name);
  }
  for (int number = 0; std::ssize(graph.nodes) < vertices(); ++number) {
    std::string name = fmt::format("via{}", number);
    if (!taken.contains(name)) graph.add(std::move(name), Op::pass, {Operand{}});
  }
  for (int link = 0; link < links(); ++link) {
    const Index operand = link < edges() ? circuit_->edges[link].operand : 0;
    graph.nodes[target(link)].operands[operand].source = graph.nodes[source(link)].name;
  }
  return graph;
}

}  // namespace biokern::cgra
