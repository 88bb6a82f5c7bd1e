// The placed array as a utilisation map.
#pragma once

#include "biokern/cgra.hpp"
#include "report/picture.hpp"

namespace biokern::report {

/// Each used unit with its node's name, coloured by the share of cycles in which it fires.
[[nodiscard]] Picture cgra_map(const cgra::Result& result, const cgra::Machine& machine);

}  // namespace biokern::report
