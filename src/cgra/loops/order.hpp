// The tokens that keep a compiled program's accesses in their order.
#pragma once

#include "biokern/cgra.hpp"

namespace biokern::cgra::loops {

struct Access {
  /// Among the graph's nodes. It has one of `loops` for each loop around it, after one of a single step.
  Index node;
  /// Those loops, by numbers that differ between any two of the program's.
  std::vector<Index> nest;
};

/// Adds `after` operands between the accesses, given in the program's order, that can meet at an address.
void order_accesses(Graph& graph, const std::vector<Access>& accesses);

}  // namespace biokern::cgra::loops
