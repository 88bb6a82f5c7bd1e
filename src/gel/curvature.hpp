// The default detector's tests of one pixel, for the host and the GPU.
#pragma once

#include "gel/rules.hpp"

namespace biokern::gel {

/// Dense pixels whose borders mirror.
template <class T>
struct Grid {
  const T* values;
  int width;
  int height;

  BIOKERN_HOST_DEVICE T operator()(int x, int y) const {
    return values[std::int64_t{reflect(y, height)} * width + reflect(x, width)];
  }
};

/// The mixed second derivative, which spots and streaks leave near zero: it shows the noise.
BIOKERN_HOST_DEVICE float twist(const float* centre, int width) {
  return 0.25F * ((centre[width + 1] - centre[width - 1]) - (centre[1 - width] - centre[-1 - width]));
}

/// The smaller eigenvalue of the negated Hessian. It peaks on spots and shoulders, and vanishes along streaks.
BIOKERN_HOST_DEVICE float least_curvature(const float* centre, int width) {
  const float xx = (centre[0] - centre[-1]) + (centre[0] - centre[1]);
  const float yy = (centre[0] - centre[-width]) + (centre[0] - centre[width]);
  const float xy = twist(centre, width);
  return 0.5F * (xx + yy) - std::sqrt(0.25F * (xx - yy) * (xx - yy) + xy * xy);
}

/// Whether a pixel beats its eight neighbours, the earlier ones strictly, and sinks by a tenth in each of 16 directions
/// before it meets anything higher within `reach`.
BIOKERN_HOST_DEVICE bool is_prominent(Grid<float> response, int x, int y, int reach) {
  const float own = response(x, y);
  for (int i = 0; i < 9; ++i) {
    const float other = response(x + i % 3 - 1, y + i / 3 - 1);
    if (other > own || (other == own && i < 4)) return false;
  }
  constexpr std::array<int, 16> kCosines{256, 237, 181, 98, 0, -98, -181, -237, -256, -237, -181, -98, 0, 98, 181, 237};
  for (int way = 0; way < 16; ++way) {
    for (int step = 2; step <= reach; ++step) {
      const float other =
          response(x + ((step * kCosines[way] + 128) >> 8), y + ((step * kCosines[(way + 12) % 16] + 128) >> 8));
      if (other > own) return false;
      if (other < 0.9F * own) break;
    }
  }
  return true;
}

/// Where two streaks cross, the image is a function of x plus one of y, and its mixed fourth difference is zero. On a
/// spot that difference exceeds either second one.
BIOKERN_HOST_DEVICE bool is_crossing(Grid<float> smooth, int x, int y, int stride) {
  const auto across = [&](int row) { return 2 * smooth(x, row) - smooth(x - stride, row) - smooth(x + stride, row); };
  const float down = 2 * smooth(x, y) - smooth(x, y - stride) - smooth(x, y + stride);
  return 2 * across(y) - across(y - stride) - across(y + stride) <= 0.3F * std::min(across(y), down);
}

/// Whether a pixel and its four neighbours all have the top level: a flat top, even one too small to survive a blur.
BIOKERN_HOST_DEVICE bool is_clipped(Grid<Level> levels, int x, int y) {
  return levels(x, y) == ops::kTopLevel && levels(x - 1, y) == ops::kTopLevel && levels(x + 1, y) == ops::kTopLevel &&
         levels(x, y - 1) == ops::kTopLevel && levels(x, y + 1) == ops::kTopLevel;
}

/// Whether the square within `radius` varies by under 4% of the pixel's top-hat.
BIOKERN_HOST_DEVICE bool is_level(Grid<Level> smooth, int x, int y, int radius, int top_hat) {
  int low = ops::kTopLevel;
  int high = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      low = std::min<int>(low, smooth(x + dx, y + dy));
      high = std::max<int>(high, smooth(x + dx, y + dy));
    }
  }
  return 25 * (high - low) < top_hat;
}

}  // namespace biokern::gel
