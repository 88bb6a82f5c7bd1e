// Keeping the band of the echoes: offsets, hum and noise above it would correlate, or hide what does.
#pragma once

#include <array>

#include "strain/layout.hpp"

namespace biokern::strain {

/// A symmetric filter along the lines that passes no offset at all.
struct Band {
  static constexpr int kLongestReach = 48;

  int reach = 0;
  /// From the middle outward.
  std::array<float, kLongestReach + 1> taps{};

  /// From 0.35 to 2 times the carrier.
  [[nodiscard]] static Band around(double period);
  /// What lies above that.
  [[nodiscard]] static Band above(double period);

  /// A sample beyond the line's ends is its mirror image, so that an offset has no edge there.
  [[nodiscard]] BIOKERN_HOST_DEVICE static int mirrored(int z, int size) {
    return std::max(0, std::min(std::abs(z), 2 * (size - 1) - z));
  }
};

/// Writes every sample of `filtered`, its border too. Padding stays 0.
struct BandPass {
  Plane raw;
  Band band;
  Plane filtered;

  BIOKERN_HOST_DEVICE void operator()(int row, int column) const {
    const int z = row - filtered.border.z;
    const int x = column - filtered.border.x;
    const auto at = [&](int k) { return *raw.at(Band::mirrored(z + k, raw.size.z), x); };
    float sum = 0;
    if (raw.holds(z, x) && (at(-2) != 0 || at(-1) != 0 || at(0) != 0 || at(1) != 0 || at(2) != 0)) {
      sum = band.taps[0] * at(0);
      for (int k = 1; k <= band.reach; ++k) sum += band.taps[k] * (at(-k) + at(k));
    }
    *filtered.at(z, x) = sum;
  }
};

}  // namespace biokern::strain
