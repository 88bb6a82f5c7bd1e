// Local scores of many pairs at once, one in each SIMD lane.
#pragma once

#include <vector>

#include "align/cpu/scratch.hpp"
#include "align/job.hpp"

namespace biokern::align::cpu {

/// Whether every score and penalty fits a lane of that many bytes.
[[nodiscard]] bool fits_local_lanes(const Shifted& scoring, int lane_bytes);

/// Answers up to a vector of pairs, in lanes of 1 or 2 bytes. Those whose scores outgrow them go to `overflowed`.
void score_in_lanes(Job& job, std::span<const Pair> pairs, int lane_bytes, std::vector<Pair>& overflowed,
                    Scratch& scratch);

}  // namespace biokern::align::cpu
