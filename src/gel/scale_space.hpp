// Small floating-point images at coarser scales, for the steps that run on the host.
#pragma once

#include "biokern/core/image.hpp"

namespace biokern::gel {

/// The means of `factor` by `factor` pixels.
[[nodiscard]] Image<float> binned(ImageView<const float> image, Index factor);
/// By a Gaussian, with mirrored borders.
[[nodiscard]] Image<float> blurred(const Image<float>& image, double sigma);

}  // namespace biokern::gel
