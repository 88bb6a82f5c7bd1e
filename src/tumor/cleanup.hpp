// Turning a cut into one solid lesion.
#pragma once

#include "tumor/formulas.hpp"

namespace biokern::tumor {

/// Drops the parts of `mask` without an object seed, unless none has one, then fills each slice's holes that hold no
/// background seed. Object voxels are connected through faces, and so is the background within a slice.
void keep_seeded_and_fill(Image<std::uint8_t>& mask, const Image<Hint>& hints);

}  // namespace biokern::tumor
