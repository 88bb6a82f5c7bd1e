// The paper's GPU baseline: a tiled wavefront with one launch for each diagonal of tiles.
#pragma once

#include <string_view>

#include "harness/bench.hpp"

namespace biokern::bench {

/// Adds its device-resident and host-to-host times for scores of +1, -1 and gap 1. Lengths are multiples of 16.
void add_tiled_wavefront(Comparison& table, Context& context, std::string_view query, std::string_view target,
                         Index score);

}  // namespace biokern::bench
