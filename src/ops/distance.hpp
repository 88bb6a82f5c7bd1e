// Exact Euclidean distances on a grid with unequal spacings.
#pragma once

#include <cmath>

#include "biokern/core.hpp"

namespace biokern::ops {

/// The squared distance from each voxel to the nearest non-zero voxel of `targets`; infinite if there is none.
[[nodiscard]] Image<float> squared_distances(const Image<std::uint8_t>& targets, const Vector3& spacing);

}  // namespace biokern::ops
