// A prompt as one byte for each voxel of its box.
#pragma once

#include "biokern/tumor.hpp"
#include "tumor/formulas.hpp"

namespace biokern::tumor {

/// Marks the rim of the box, if there is one, and then the strokes, with or without the corrections.
[[nodiscard]] Image<Hint> mark_seeds(Context& context, const Prompt& prompt, const Box& box, bool with_corrections);

/// Lets the seeds of each slice pull at the free voxels of nearby slices, where the user has not drawn.
void spread_across_slices(Image<Hint>& hints, const Prompt& prompt, const Box& box, const Vector3& spacing);

/// The indices of the voxels that hold `mark`.
[[nodiscard]] std::vector<Index> marked(const Image<Hint>& hints, Hint mark);

}  // namespace biokern::tumor
