// The per-pixel steps from an image to a graph, for host and device. After the blur, intensities are integer levels,
// and every exponential and logarithm is a table made on the host, so all back ends build the same graph.
#pragma once

#include <cmath>
#include <cstdint>

#include "biokern/maxflow.hpp"
#include "core/portable.hpp"

namespace biokern::tumor {

using maxflow::Capacity;

/// What the strokes say of a voxel: one of the three marks, or the strength of a pull towards the object.
using Hint = std::int8_t;
inline constexpr Hint kObject = 127;
inline constexpr Hint kBackground = -127;
/// Background that teaches nothing.
inline constexpr Hint kPadding = -128;

using Level = std::uint16_t;
inline constexpr int kLevels = 4096;

/// The voxels from which histograms are taken.
enum class Sample : std::uint8_t { other, stroke, core, background, padding };
inline constexpr int kSamples = 5;

/// A symmetric kernel, centre first.
struct Taps {
  static constexpr int kMostRadius = 15;
  int radius = 0;
  float weight[kMostRadius + 1] = {1};
};

/// One pass of the blur at index `at` of a line of `size`, whose ends repeat.
BIOKERN_HOST_DEVICE float blur_at(const float* centre, Index stride, Index at, Index size, const Taps& taps) {
  float sum = taps.weight[0] * *centre;
  for (int k = 1; k <= taps.radius; ++k) {
    const Index before = k < at ? k : at;
    const Index after = at + k < size ? k : size - 1 - at;
    sum += taps.weight[k] * (centre[-before * stride] + centre[after * stride]);
  }
  return sum;
}

/// Levels for each unit of intensity.
BIOKERN_HOST_DEVICE float level_scale(float low, float high) {
  return high - low > 1e-30F ? kLevels / (high - low) : 0;
}

BIOKERN_HOST_DEVICE Level level_of(float value, float low, float scale) {
  const int level = static_cast<int>((value - low) * scale);
  return static_cast<Level>(level < kLevels ? level : kLevels - 1);
}

/// The radius in the box, 1 on its inscribed ellipsoid: its square is the sum of one entry from each axis's table.
struct Radii {
  const float* x;
  const float* y;
  const float* z;
  /// Squared radii within which a voxel is a sample of the tumour, and beyond which of the background.
  float core;
  float outside;

  [[nodiscard]] BIOKERN_HOST_DEVICE float squared(Index i, Index j, Index k) const { return x[i] + (y[j] + z[k]); }
};

BIOKERN_HOST_DEVICE Sample sample_of(Hint hint, float squared, const Radii& radii) {
  if (hint == kObject) return Sample::stroke;
  if (hint == kPadding) return Sample::padding;
  if (hint == kBackground || squared > radii.outside) return Sample::background;
  return squared < radii.core ? Sample::core : Sample::other;
}

/// The levels that edges tell apart; those beyond count as the nearest end.
struct Window {
  int low = 0;
  int high = kLevels - 1;

  [[nodiscard]] BIOKERN_HOST_DEVICE int clamp(int level) const {
    return level < low ? low : level > high ? high : level;
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE int contrast(int a, int b) const { return std::abs(clamp(a) - clamp(b)); }
};

/// The terminal capacity of a free voxel is evidence[level] + slope * (neutral - radius) + gain * hint.
struct RegionTerm {
  const Capacity* evidence;
  float slope;
  float neutral;
  Capacity gain;
  /// More than all of a voxel's edges together.
  Capacity fixed;
};

BIOKERN_HOST_DEVICE Capacity terminal_of(Level level, Hint hint, float squared, const RegionTerm& term) {
  if (hint == kObject) return term.fixed;
  if (hint <= kBackground) return -term.fixed;
  return term.evidence[level] + static_cast<Capacity>(term.slope * (term.neutral - std::sqrt(squared))) +
         term.gain * hint;
}

}  // namespace biokern::tumor
