// Inputs for property tests. Runs are seeded; RC_PARAMS="seed=7 max_success=1000" tries others.
#pragma once

#include <rapidcheck.h>

#include <cmath>
#include <cstdlib>

#include "support/backends.hpp"

namespace biokern::test {

template <class Property>
void expect_always(const Property& property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  EXPECT_TRUE(rc::check(property));
}

/// From `low` to `high`, both included.
inline Index pick(Index low, Index high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

/// Flat, two-valued, noisy or with blobs; from denormal to near the largest float, and perhaps on a large offset.
inline Image<float> any_image(Shape shape) {
  const Index kind = pick(0, 3);
  const double scale = *rc::gen::element(1.0, 255.0, 65535.0, -1000.0, 1e-6, 1e-42, 1e12, 1e37);
  const double offset = *rc::gen::element(0.0, 0.0, 1e6);
  Random random(pick(0, 1000));
  Image<float> image(shape);
  for (Index i = 0; i < image.size(); ++i) {
    const double blob = std::sin(0.5 * static_cast<double>(i % shape.x)) * std::sin(0.4 * floor(1.0 * i / shape.x));
    const double noise = random.uniform(0, 1);
    image[i] = static_cast<float>(offset + scale * std::array{1.0, std::round(noise), noise, blob + noise / 9}[kind]);
  }
  return image;
}

}  // namespace biokern::test
