// A first look at a gel: where it lies in the scan, whether its spots are dark or bright, and how large they are.
#pragma once

#include "gel/body/body.hpp"

namespace biokern::gel {

/// Fills in the polarity and spot sigma of `options`, from blobs in up to 16 tiles, and returns the part that is gel.
/// That is the `known` one if given; or all of `image` in paper mode, or if it is the options' `region`.
///
/// Of an image on the GPU, only the tiles and a thumbnail reach the host. The polarity is that of the stronger blobs,
/// and the sigma their median, weighted by height.
[[nodiscard]] Body survey(Context& context, ImageView<const float> image, Options& options,
                          const std::optional<Body>& known = {});

}  // namespace biokern::gel
