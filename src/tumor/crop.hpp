// The pixels of a box, on the host and ready for the method.
#pragma once

#include "tumor/frame.hpp"

namespace biokern::tumor {

struct Crop {
  /// Throws InvalidInput if the box is blank, holds NaN or infinity, or is missing from a channel.
  Crop(Context& context, const Scan& scan, const Box& box, const Options& options);

  /// The paper's method takes the axes as they are stored.
  Frame frame;
  /// With padding raised to the darkest real value.
  Image<float> stored;
  /// The rest is in the frame. First the image, then the further channels.
  std::vector<Image<float>> channels;
  /// Empty if the box holds no padding.
  Image<bool> padded;
};

/// `channel` at the voxels of a box of `scan`. Throws InvalidInput if it misses the middle of the box.
[[nodiscard]] Image<float> resampled(Context& context, const Scan& channel, const Scan& scan, const Box& box);

}  // namespace biokern::tumor
