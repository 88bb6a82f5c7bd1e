// The Gaussian blur of floats, whose images and borders differ from use to use.
#pragma once

#include <span>
#include <vector>

#include "biokern/core/geometry.hpp"

namespace biokern::ops {

/// The weights from the centre out to `radius`. With their mirror image they add up to 1.
[[nodiscard]] std::vector<float> bell(double sigma, Index radius);

namespace cpu {
/// One row of a pass, summed from the centre outwards. `lines[k]` and `lines[-k]` are the rows at distance k.
void weigh_lines(const float* const* lines, std::span<const float> weights, Index width, float* out);
}  // namespace cpu

}  // namespace biokern::ops
