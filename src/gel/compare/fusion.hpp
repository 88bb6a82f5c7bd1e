// Aligning all images of a study, and their mean.
#pragma once

#include "gel/compare/scans.hpp"

namespace biokern::gel {

/// Sets the reference and the warps of `result`, and marks blank images in its parts.
void align_all(Context& context, const std::vector<Sample>& samples, const Scans& scans, Comparison& result);

/// The mean of the aligned images, and the share of them that show gel at each pixel; where the scans put their images.
[[nodiscard]] Stack fuse(Context& context, const Scans& scans, const Comparison& aligned);

}  // namespace biokern::gel
