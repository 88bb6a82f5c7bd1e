// Many pairs at once, one in each SIMD lane.
#pragma once

#include "align/cpu/scratch.hpp"
#include "align/job.hpp"

namespace biokern::align::cpu {

/// Sums of this many 16-bit differences fit 32 bits.
inline constexpr int kLongestInLanes = 16384;

[[nodiscard]] int vector_bytes();
/// The number of lanes on this processor.
[[nodiscard]] int lane_count(const Shifted& scoring);

/// Answers up to `lane_count` pairs.
void align_in_lanes(Job& job, std::span<const Pair> pairs, Scratch& scratch);

/// Answers each of `queries` against up to `lane_count` targets, whose substitution scores are looked up only once.
void align_in_lanes(Job& job, std::span<const std::uint32_t> queries, std::span<const std::uint32_t> targets,
                    Scratch& scratch);

}  // namespace biokern::align::cpu
