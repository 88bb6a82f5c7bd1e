// The detector's steps that work along one row, in SIMD.
#pragma once

#include "gel/plan.hpp"

namespace biokern::gel::cpu {

/// Not finite if a pixel is not.
[[nodiscard]] Span span_of(std::span<const float> row);
void quantise(std::span<const float> row, Quantiser quantiser, Level* levels);
/// Appends the candidates of the `count` pixels from `first`.
void find_candidates(const Level* top_hat, const Level* greatest, Index first, Index count, Level threshold,
                     std::vector<Candidate>& candidates);
/// `seed_label` for row `y`.
void seed_row(const Image<ops::Claim>& claims, const std::uint32_t* markers, Index y, std::int32_t* labels);

}  // namespace biokern::gel::cpu
