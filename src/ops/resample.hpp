// Values between pixel centres.
#pragma once

#include <algorithm>
#include <cmath>

#include "biokern/core/image.hpp"

namespace biokern::ops {

/// Bilinear; NaN outside the image.
[[nodiscard]] inline float sample_at(ImageView<const float> image, Point place) {
  if (!(place.x >= -0.5 && place.y >= -0.5 && place.x <= image.shape.x - 0.5 && place.y <= image.shape.y - 0.5))
    return NAN;
  const auto left = static_cast<Index>(place.x);
  const auto top = static_cast<Index>(place.y);
  const auto along = [&](Index y) {
    return image(left, y) +
           (image(std::min(left + 1, image.shape.x - 1), y) - image(left, y)) * std::max(0.0, place.x - left);
  };
  return static_cast<float>(along(top) +
                            (along(std::min(top + 1, image.shape.y - 1)) - along(top)) * std::max(0.0, place.y - top));
}

}  // namespace biokern::ops
