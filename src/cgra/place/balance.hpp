// Trees of `pass` nodes that spread a result to many consumers, and hold it for those that need it late.
#pragma once

#include "cgra/place/netlist.hpp"

namespace biokern::cgra {

struct Style {
  /// The interval to balance for, as a multiple of the least that the recurrences and the links allow.
  double slowdown = 1;
  /// The most consumers of one vertex.
  int fan_out = 4;
};

/// Adds as few passes as it can, so that no queue fills at that interval.
[[nodiscard]] Netlist balance(const Netlist& netlist, const Machine& machine, Style style, int seed);

}  // namespace biokern::cgra
