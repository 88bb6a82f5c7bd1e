// Sites for a netlist's vertices, such that the two ends of every link share a row or a column.
#pragma once

#include "cgra/place/netlist.hpp"

namespace biokern::cgra {

struct Size {
  int rows, columns;

  [[nodiscard]] int pes() const { return rows * columns; }
  [[nodiscard]] int ports() const { return 2 * (rows + columns); }
  [[nodiscard]] bool holds(const Netlist& netlist) const {
    return netlist.pes() <= pes() && netlist.circuit().ports <= ports();
  }
};

struct Embedding {
  Size size;
  /// For each vertex.
  std::vector<Site> sites;
  /// The links that are not in line; as few as were found, and by preference not those of recurrences.
  std::vector<int> broken;
  /// The work that it took.
  Index moves = 0;
};

/// `size` must hold the netlist. Nodes that have a site keep it; throws InvalidInput if they cannot.
[[nodiscard]] Embedding embed(Context& context, const Netlist& netlist, Size size, const Options& options);

}  // namespace biokern::cgra
