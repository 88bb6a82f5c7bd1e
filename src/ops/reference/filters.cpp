#include "ops/planes.hpp"

namespace biokern::ops::reference {
namespace {

template <class Formula>
Plane each_pixel(Shape shape, const Formula& formula) {
  Plane result(shape);
  for (Index y = 0; y < shape.y; ++y) {
    for (Index x = 0; x < shape.x; ++x) result(x, y) = formula(x, y);
  }
  return result;
}

Level mirrored(const Plane& image, Index x, Index y) {
  return image(reflect(x, image.shape().x), reflect(y, image.shape().y));
}

/// One pass of a separable filter, along the direction (dx, dy).
Plane blur_along(const Plane& image, const Taps& taps, Index dx, Index dy) {
  return each_pixel(image.shape(), [&](Index x, Index y) {
    int sum = 0;
    for (Index i = -4; i <= 4; ++i) sum += weighted(mirrored(image, x + i * dx, y + i * dy), taps[std::abs(i)]);
    return static_cast<Level>(sum);
  });
}

Plane extreme_along(const Plane& image, Index radius, Extreme extreme, Index dx, Index dy) {
  const Shape shape = image.shape();
  return each_pixel(shape, [&](Index x, Index y) {
    Level best = image(x, y);
    for (Index i = -radius; i <= radius; ++i) {
      const Level value =
          image(std::clamp<Index>(x + i * dx, 0, shape.x - 1), std::clamp<Index>(y + i * dy, 0, shape.y - 1));
      best = extreme == Extreme::least ? std::min(best, value) : std::max(best, value);
    }
    return best;
  });
}

}  // namespace

Plane median3x3(const Plane& image) {
  return each_pixel(image.shape(), [&](Index x, Index y) {
    std::array<Level, 9> window{};
    for (int i = 0; i < 9; ++i) window[i] = mirrored(image, x + i % 3 - 1, y + i / 3 - 1);
    std::ranges::nth_element(window, window.begin() + 4);
    return window[4];
  });
}

Plane blur(const Plane& image, const Taps& taps) { return blur_along(blur_along(image, taps, 0, 1), taps, 1, 0); }

Image<float> blur(const Plane& image, std::span<const float> taps) {
  const Shape shape = image.shape();
  Image<float> columns(shape);
  Image<float> result(shape);
  for (Index y = 0; y < shape.y; ++y) {
    for (Index x = 0; x < shape.x; ++x)
      columns(x, y) =
          symmetric_sum(taps.data(), taps.size(), [&](int i) -> float { return mirrored(image, x, y + i); });
    for (Index x = 0; x < shape.x; ++x)
      result(x, y) =
          symmetric_sum(taps.data(), taps.size(), [&](int i) { return columns(reflect(x + i, shape.x), y); });
  }
  return result;
}

Plane sobel(const Plane& image) {
  return each_pixel(image.shape(), [&](Index x, Index y) {
    return sobel_level([&](Index dx, Index dy) -> int { return mirrored(image, x + dx, y + dy); });
  });
}

Plane square_extreme(const Plane& image, Index radius, Extreme extreme) {
  return extreme_along(extreme_along(image, radius, extreme, 0, 1), radius, extreme, 1, 0);
}

}  // namespace biokern::ops::reference
