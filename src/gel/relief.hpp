// A gel's curvature at any point and scale; for the host and the GPU, which round alike.
#pragma once

#include "gel/model.hpp"

namespace biokern::gel {

/// The image around a point after a Gaussian blur. Curvatures are those of the negated Hessian times the blur's
/// variance, so a round spot at its own scale has a quarter of its height for both.
struct Bend {
  float value = 0;
  float xx = 0;
  float xy = 0;
  float yy = 0;

  [[nodiscard]] BIOKERN_HOST_DEVICE float least() const {
    return (xx + yy) / 2 - std::sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE float greatest() const { return xx + yy - least(); }
  /// In the direction of a unit vector.
  [[nodiscard]] BIOKERN_HOST_DEVICE float along(float x, float y) const {
    return xx * x * x + 2 * xy * x * y + yy * y * y;
  }
};

/// The analysed image binned by `factor`, at two pixels or more to a spot's sigma.
struct Relief {
  const float* values;
  int width;
  int height;
  int factor;

  /// Place and sigma are in the analysed image's pixels.
  [[nodiscard]] BIOKERN_HOST_DEVICE Bend at(float x, float y, float sigma) const {
    const Kernel across(x, sigma, factor, width);
    const Kernel down(y, sigma, factor, height);
    const float origin = values[Index{down.pixels[kReach]} * width + across.pixels[kReach]];
    std::array<std::array<float, kSide>, 3> sums{};
    for (int k = 0; k < kSide; ++k) {
      const float* row = values + Index{down.pixels[k]} * width;
      std::array<float, kSide> line{};
      for (int i = 0; i < kSide; ++i) line[i] = row[across.pixels[i]] - origin;
      for (int order = 0; order < 3; ++order) {
        for (int i = 0; i < kSide; ++i) sums[order][i] += down.weights[order][k] * line[i];
      }
    }
    Bend bend{origin};
    for (int i = 0; i < kSide; ++i) {
      bend = {bend.value + sums[0][i] * across.weights[0][i], bend.xx - sums[0][i] * across.weights[2][i],
              bend.xy - sums[1][i] * across.weights[1][i], bend.yy - sums[2][i] * across.weights[0][i]};
    }
    return bend;
  }

 private:
  static constexpr int kReach = 7;
  static constexpr int kSide = 2 * kReach + 2;

  /// A Gaussian and its first two derivatives along one axis, on evenly spaced pixels around it.
  struct Kernel {
    BIOKERN_HOST_DEVICE Kernel(float place, float sigma, int binning, int size) {
      const float centre = (place + 0.5F) / static_cast<float>(binning) - 0.5F;
      sigma = std::max(sigma / static_cast<float>(binning), 0.8F);
      const auto step = static_cast<int>(std::ceil(3 * sigma / kReach));
      const int first = static_cast<int>(std::floor(centre - 0.5F * static_cast<float>(step - 1))) - kReach * step;
      std::array<float, kSide> offsets{};
      for (int i = 0; i < kSide; ++i) {
        offsets[i] = (static_cast<float>(first + i * step) - centre) / sigma;
        weights[0][i] = bell_at(offsets[i]);
      }
      float total = 0;
      float square = 0;
      for (int i = 0; i < kSide; ++i) {
        pixels[i] = reflect(first + i * step, size);
        total += weights[0][i];
        square += weights[0][i] * offsets[i] * offsets[i];
      }
      for (int i = 0; i < kSide; ++i) {
        weights[0][i] /= total;
        weights[1][i] = weights[0][i] * offsets[i];
        weights[2][i] = weights[0][i] * (offsets[i] * offsets[i] - square / total);
      }
    }

    std::array<int, kSide> pixels{};
    std::array<std::array<float, kSide>, 3> weights{};
  };
};

/// Where, and on what scale, a bend is wanted.
struct Query {
  float x;
  float y;
  float sigma;
};

}  // namespace biokern::gel
