#include "tumor/peers/boykov_kolmogorov.hpp"

#include <maxflow.h>

#include "maxflow/neighbours.hpp"

namespace biokern::bench {

maxflow::Cut boykov_kolmogorov(const maxflow::Graph<maxflow::Capacity>& graph) {
  using Peer = ::maxflow::Graph_III;
  const Shape shape = graph.terminal.shape();
  const std::vector<maxflow::Offset> moves = maxflow::offsets(graph.neighbours);
  const auto nodes = static_cast<int>(shape.size());
  Peer peer(nodes, nodes * graph.neighbours / 2);
  peer.add_node(nodes);
  // Node by node, which keeps each node's arcs together in memory.
  int p = 0;
  maxflow::for_each_node(Box::whole(shape), [&](Index x, Index y, Index z) {
    peer.add_tweights(p, std::max(graph.terminal[p], 0), std::max(-graph.terminal[p], 0));
    for (std::size_t k = 0; k < moves.size(); ++k) {
      const maxflow::Offset move = moves[k];
      if (x + move.x < 0 || x + move.x >= shape.x || y + move.y < 0 || y + move.y >= shape.y || z + move.z >= shape.z)
        continue;
      peer.add_edge(p, p + static_cast<int>((move.z * shape.y + move.y) * shape.x + move.x), graph.forward[k][p],
                    graph.forward[k][p]);
    }
    ++p;
  });
  maxflow::Cut cut{Image<std::uint8_t>(shape), peer.maxflow()};
  for (p = 0; p < nodes; ++p) cut.object[p] = peer.what_segment(p, Peer::SINK) == Peer::SOURCE ? 1 : 0;
  return cut;
}

}  // namespace biokern::bench
