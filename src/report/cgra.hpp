// The placed array as a utilisation map, and the page of a simulation.
#pragma once

#include "biokern/cgra.hpp"
#include "io/json.hpp"
#include "report/page.hpp"

namespace biokern::report {

/// Each used unit with its node's name, coloured by the share of cycles in which it fires.
[[nodiscard]] Picture cgra_map(const cgra::Result& result, const cgra::Machine& machine);

/// Adds the numbers of `summary`, the map and each unit's cycles. Returns the map.
[[nodiscard]] Picture add_simulation(Page& page, const io::Json& summary, const cgra::Result& result,
                                     const cgra::Machine& machine);

}  // namespace biokern::report
