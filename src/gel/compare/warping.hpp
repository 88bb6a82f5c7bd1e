// One gel as it looks on another's grid.
#pragma once

#include "biokern/gel/compare.hpp"

namespace biokern::gel {

/// A host image seen through a warp, by bilinear interpolation.
class WarpedView {
 public:
  /// Both `image` and the view, which has `shape`, are binned by `factor`. The view starts `margin` of its pixels
  /// before the reference does, and shows `blank` beyond the image. `warp` has controls, and `image` two pixels a side.
  WarpedView(const Image<float>& image, const Warp& warp, Shape shape, float blank, Index factor = 1, Index margin = 0);

  void row(Index y, float* values) const;
  [[nodiscard]] Image<float> image(Context& context) const;

 private:
  [[nodiscard]] double position(Index i) const { return (static_cast<double>(i - margin_) + 0.5) * factor_ - 0.5; }

  const Image<float>& image_;
  Shape shape_;
  float blank_;
  double factor_;
  Index margin_;
  double spacing_;
  /// For each row of controls, the x and then the y that it gives to each column of the view.
  Image<float> lines_;
};

}  // namespace biokern::gel
