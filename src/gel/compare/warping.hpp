// One gel as it looks on another's grid.
#pragma once

#include <array>

#include "biokern/gel/compare.hpp"
#include "core/portable.hpp"

namespace biokern::gel {

/// Dense pixels, and the values between them.
struct Surface {
  const float* pixels;
  int width;
  int height;

  /// Bilinear; `blank` beyond the image.
  [[nodiscard]] BIOKERN_HOST_DEVICE float at(float x, float y, float blank) const {
    const float inner_x = std::clamp(x, 0.F, static_cast<float>(width - 1));
    const float inner_y = std::clamp(y, 0.F, static_cast<float>(height - 1));
    if (!(std::abs(x - inner_x) <= 0.5F && std::abs(y - inner_y) <= 0.5F) || width < 2 || height < 2) return blank;
    const int left = std::min(static_cast<int>(inner_x), width - 2);
    const int top = std::min(static_cast<int>(inner_y), height - 2);
    const auto along = [&](const float* row) {
      return row[left] + (row[left + 1] - row[left]) * (inner_x - static_cast<float>(left));
    };
    const float upper = along(pixels + Index{top} * width);
    return upper + (along(pixels + Index{top + 1} * width) - upper) * (inner_y - static_cast<float>(top));
  }
};

[[nodiscard]] inline Surface surface_of(const Image<float>& image) {
  return {image.data(), static_cast<int>(image.shape().x), static_cast<int>(image.shape().y)};
}

/// The four lines of a `WarpedView` that make one of its rows, and their weights.
struct Blend {
  int first;
  std::array<float, 4> weights;

  /// Where entry `i` of lines of `length` lands.
  [[nodiscard]] BIOKERN_HOST_DEVICE float place(const float* lines, Index length, Index i) const {
    float sum = weights[0] * lines[first * length + i];
    for (int k = 1; k < 4; ++k) sum += weights[k] * lines[(first + k) * length + i];
    return sum;
  }
};

/// An image seen through a warp, by bilinear interpolation.
struct WarpedView {
  /// Both `image` and the view, which has `extent`, are binned by `factor`. The view starts `margin` of its pixels
  /// before the reference does, and shows `beyond` outside the image. `warp` has controls, and `image` two pixels a
  /// side.
  WarpedView(const Image<float>& image, const Warp& warp, Shape extent, float beyond, Index factor = 1,
             Index margin = 0);

  // Of a host image.
  void row(Index y, float* values) const;
  [[nodiscard]] Image<float> image(Context& context) const;

  Surface surface;
  Shape shape;
  float blank;
  /// For each row of controls, the x and then the y that it gives to each column of the view.
  Image<float> lines;
  /// For each row of the view.
  std::vector<Blend> blends;
};

/// One pixel of a view of `width`, as every back end computes it.
BIOKERN_HOST_DEVICE float warped_pixel(Surface surface, const float* lines, const Blend& blend, Index width, Index x,
                                       float blank) {
  return surface.at(blend.place(lines, 2 * width, x), blend.place(lines, 2 * width, width + x), blank);
}

}  // namespace biokern::gel
