// From levels back to the input's units.
#pragma once

#include "gel/backends.hpp"

namespace biokern::gel {

/// The spots of a detection in `region`, with positions on the whole image.
[[nodiscard]] std::vector<Spot> spots_of(const Detection& detection, const Plan& plan, const Box& region);

}  // namespace biokern::gel
