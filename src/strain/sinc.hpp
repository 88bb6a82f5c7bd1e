// Interpolation of RF by an 8-tap Kaiser-windowed sinc.
#pragma once

#include <array>
#include <span>

#include "strain/layout.hpp"

namespace biokern::strain {

/// The weights for a position `fraction` past a sample. They sum to 1.
[[nodiscard]] std::array<double, kTaps> sinc_weights(double fraction);

/// The weights at each phase of the surface.
using PhaseWeights = std::array<std::array<float, kTaps>, kPhases>;
[[nodiscard]] const PhaseWeights& phase_weights();

/// Warping rounds positions to 1 / kWarpSteps.
inline constexpr int kWarpSteps = 2048;
/// kTaps weights for each of those fractions.
[[nodiscard]] std::span<const float> warp_weights();

/// The first sample that an interpolation reads, and where its weights begin in `warp_weights`.
struct Taps {
  int first;
  int weights;
};

/// For position `whole + shift` on an axis of `size`. Far outside, the taps stay in the border of zeros.
BIOKERN_HOST_DEVICE Taps taps_at(int whole, float shift, int size) {
  // The offset makes truncation round to the nearest step without a branch.
  constexpr int kOffset = 1 << 30;
  const float limited = std::min(std::max(shift, -1e5F), 1e5F);
  const auto steps = static_cast<int>(static_cast<double>(limited) * kWarpSteps + (kOffset + 0.5));
  const int fraction = steps & (kWarpSteps - 1);
  const int first = whole + (steps - kOffset - fraction) / kWarpSteps - kTapsBefore;
  return {std::max(std::min(first, size), -kTaps), fraction * kTaps};
}

/// Writes b(p + field(p)) to every sample of `warped`, its border too.
struct Warp {
  Plane b;
  Field field;
  const float* weights;
  Plane warped;

  BIOKERN_HOST_DEVICE void operator()(int row, int column) const {
    const int z = row - warped.border.z;
    const int x = column - warped.border.x;
    const Shift shift = field.at(static_cast<float>(z), static_cast<float>(x));
    const Taps along = taps_at(z, shift.z, b.size.z);
    const Taps across = taps_at(x, shift.x, b.size.x);
    float sum = 0;
    for (int l = 0; l < kTaps; ++l) {
      float line = 0;
      for (int k = 0; k < kTaps; ++k) line += weights[along.weights + k] * *b.at(along.first + k, across.first + l);
      sum += weights[across.weights + l] * line;
    }
    *warped.at(z, x) = sum;
  }
};

}  // namespace biokern::strain
