// Aligning all images of a study, and their mean.
#pragma once

#include "gel/compare/scans.hpp"

namespace biokern::gel {

/// Sets the reference, the warps and the fused image of `result`, and marks blank images in its parts.
///
/// Returns, for each pixel of the fused image, the share of the aligned images that show gel there.
[[nodiscard]] Image<float> align_and_fuse(Context& context, const std::vector<Sample>& samples, const Scans& scans,
                                          Comparison& result);

}  // namespace biokern::gel
