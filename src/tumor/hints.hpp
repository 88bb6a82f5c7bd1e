// A prompt as one byte for each voxel of its box.
#pragma once

#include "biokern/tumor.hpp"
#include "tumor/evidence.hpp"

namespace biokern::tumor {

/// The prompt in the frame of `box`, without the pixels outside it.
[[nodiscard]] Prompt in_frame(const Prompt& prompt, const Box& box, const Frame& frame);

/// Marks the rim of the prompt's box, as far as that lies in `box`, and then the strokes, with or without the
/// corrections.
[[nodiscard]] Image<Hint> mark_seeds(Context& context, const Prompt& prompt, const Box& box, bool with_corrections);

/// Lets each stroke pull at the free voxels around those of its pixels that contradict the evidence. All are in one
/// frame.
void add_pulls(Image<Hint>& hints, const Prompt& prompt, const Evidence& evidence, const Vector3& spacing);

/// The voxels that hold kObject, x fastest.
[[nodiscard]] std::vector<Voxel> object_seeds(const Image<Hint>& hints);

}  // namespace biokern::tumor
