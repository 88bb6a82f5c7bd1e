// Blobs: the peaks, over position and scale, of the scale-normalised Hessian determinant.
#pragma once

#include "biokern/gel.hpp"

namespace biokern::gel {

struct Blob {
  double sigma = 0;
  /// The height of a Gaussian spot with the same response; negative for a dark one.
  double height = 0;
  Point place;
};

/// Those from 1.5 of the host image's pixels up, in the pixels of an image that is `pixel` times as fine.
[[nodiscard]] std::vector<Blob> find_blobs(const Image<float>& image, double pixel);

}  // namespace biokern::gel
