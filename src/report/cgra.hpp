// The placed array as a utilisation map, and the pages of a simulation and of a sweep.
#pragma once

#include "biokern/cgra.hpp"
#include "io/json.hpp"
#include "report/page.hpp"

namespace biokern::report {

/// Each used unit with its node's name, coloured by the share of cycles in which it fires, and the links between them.
[[nodiscard]] Picture cgra_map(const cgra::Result& result, const cgra::Machine& machine);

/// Adds that with its caption, and returns it.
[[nodiscard]] Picture add_map(Page& page, const cgra::Result& result, const cgra::Machine& machine);

struct SweepPoint {
  /// For each parameter.
  std::vector<double> values;
  /// NaN if it failed.
  double cycles = 0;
};

/// Adds a chart of the cycles against each parameter.
void add_sweep(Page& page, const std::vector<std::string>& parameters, const std::vector<SweepPoint>& points);

/// Adds the numbers of `summary`, the map and each unit's cycles. Returns the map.
[[nodiscard]] Picture add_simulation(Page& page, const io::Json& summary, const cgra::Result& result,
                                     const cgra::Machine& machine);

}  // namespace biokern::report
