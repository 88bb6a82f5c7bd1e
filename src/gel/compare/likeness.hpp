// How one spot on an original compares with the fused image; for the host and the GPU, which round alike.
#pragma once

#include "gel/compare/warping.hpp"
#include "gel/model.hpp"

namespace biokern::gel {

/// Of a sample of a gel's pixels, in its own units: the median, the 99th percentile above it, and the noise.
struct Levels {
  float median = 0;
  float range = 0;
  float noise = 0;
};

/// Where a spot's centre lands, and its steps of one sigma along each axis; each as x and y.
struct Frame {
  std::array<float, 2> centre;
  std::array<float, 2> across;
  std::array<float, 2> down;
};

struct Likeness {
  /// From 0 to 1, with a tilted background taken from both.
  float correlation = 0;
  /// The same once the original may also shift, and that shift in the spot's sigmas.
  float shifted_correlation = 0;
  float shift_x = 0;
  float shift_y = 0;
};

/// `spot` is on the `fused` image, with the height that is seen there.
BIOKERN_HOST_DEVICE Likeness likeness_of(Surface original, Levels levels, const Frame& frame, Surface fused,
                                         const Model& spot) {
  constexpr int kReach = 4;
  constexpr int kSide = 2 * kReach + 3;
  constexpr float kStep = 0.6F;
  std::array<float, kSide * kSide> patch{};
  for (int i = 0; i < kSide * kSide; ++i) {
    const int across = i % kSide - kReach - 1;
    const int down = i / kSide - kReach - 1;
    patch[i] = fused.at(spot.x + static_cast<float>(across) * kStep * spot.sigma_x,
                        spot.y + static_cast<float>(down) * kStep * spot.sigma_y, NAN) /
               spot.height;
  }
  // The original as a plane, plus the patch, plus its two slopes.
  NormalEquations<6> equations;
  const float ground = spot.ground / spot.height;
  float squares = 0;
  for (int v = -kReach; v <= kReach; ++v) {
    for (int u = -kReach; u <= kReach; ++u) {
      if (u * u + v * v > kReach * kReach + 1) continue;
      const auto place = [&](int axis) {
        return frame.centre[axis] +
               kStep * (static_cast<float>(u) * frame.across[axis] + static_cast<float>(v) * frame.down[axis]);
      };
      const float* own = &patch[(v + kReach + 1) * kSide + u + kReach + 1];
      const float value =
          (original.at(place(0), place(1), NAN) - levels.median) / (levels.range * spot.height) - ground;
      const float across = (own[1] - own[-1]) / 2;
      const float down = (own[kSide] - own[-kSide]) / 2;
      if (std::isnan(value + across + down)) continue;
      equations.add({1, static_cast<float>(u), static_cast<float>(v), own[0] - ground, across, down}, value);
      squares += value * value;
    }
  }
  const std::array<float, 8> fit = equations.solve();
  // The last row now has the original's parts along the orthonormal forms of the six.
  const auto explained = [&](int first, int end) {
    float sum = 0;
    for (int k = first; k < end; ++k) sum += equations.at(6, k) * equations.at(6, k);
    return sum;
  };
  const float rest = squares - explained(0, 3);
  if (!(rest > 0 && fit[3] > 0 && equations.at(6, 3) > 0)) return {};
  return {std::sqrt(explained(3, 4) / rest), std::sqrt(explained(3, 6) / rest), -kStep * fit[4] / fit[3],
          -kStep * fit[5] / fit[3]};
}

}  // namespace biokern::gel
