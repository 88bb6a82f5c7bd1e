// A first look at a gel: whether its spots are dark or bright, and how large they are.
#pragma once

#include "biokern/gel.hpp"

namespace biokern::gel {

/// `options` with its polarity and spot sigma filled in, from blobs in up to 16 tiles, which alone leave the GPU.
///
/// A blob is a peak, over position and scale, of the scale-normalised Hessian determinant. The polarity is that of the
/// stronger blobs, and the sigma their median scale, weighted by height.
[[nodiscard]] Options survey(Context& context, ImageView<const float> image, Options options);

}  // namespace biokern::gel
