// A gel's spots without their background, at the scales on which gels are aligned.
#pragma once

#include "biokern/gel/compare.hpp"

namespace biokern::gel {

/// Band-passed, and compressed so that faint spots count too. Its root mean square is 1, and it is 0 off the gel.
struct Pattern {
  /// `binned` is the image binned by `binning`, with NaN where it is not gel.
  Pattern(Context& context, Image<float> binned, Index binning);

  [[nodiscard]] Point to_image(double x, double y) const {
    return {(x + 0.5) * static_cast<double>(factor) - 0.5, (y + 0.5) * static_cast<double>(factor) - 0.5};
  }
  [[nodiscard]] Index longer_side() const { return std::max(values.shape().x, values.shape().y); }
  /// `other` seen through `warp` on this pattern's grid, and `margin` beyond it.
  [[nodiscard]] Image<float> view_of(Context& context, const Pattern& other, const Warp& warp, Index margin = 0) const;

  Index factor;
  Image<float> values;
};

/// Of `a` with the equal part of `b` from (left, top).
[[nodiscard]] double correlation(ImageView<const float> a, const Image<float>& b, Index left = 0, Index top = 0);

/// Images under this size have no pattern.
inline constexpr Index kLeastSide = 16;

/// The pattern at about 60 pixels a side, on which a gel is placed as a whole.
[[nodiscard]] Pattern sketch_of(Context& context, ImageView<const float> image);

/// The binnings of a pyramid, from about 60 pixels a side down to where spots of `spot_sigma` are 1.5 pixels wide.
struct Scales {
  Scales(Shape shape, double spot_sigma);

  Index finest;
  /// A multiple of that.
  Index coarsest;
};

struct Pyramid {
  /// `base` is an image of `extent`, binned by the finest of the scales.
  Pyramid(Context& context, Shape extent, Image<float> base, Scales scales);
  /// `image` may be on the GPU.
  Pyramid(Context& context, ImageView<const float> image, Scales scales);

  Shape shape;
  /// The sketch first, and then ever finer ones. Empty for an image that is too small.
  std::vector<Pattern> levels;
};

}  // namespace biokern::gel
