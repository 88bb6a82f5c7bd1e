// The per-pixel steps from an image to a graph, for host and device. After the blur, intensities are integer levels,
// and every exponential and logarithm is a table made on the host, so all back ends build the same graph.
#pragma once

#include <cmath>
#include <cstdint>

#include "biokern/maxflow.hpp"
#include "core/portable.hpp"

namespace biokern::tumor {

using maxflow::Capacity;

/// What the strokes say of a voxel: one of the three marks, or the strength of a pull towards the object, in
/// kOddsPerPull.
using Hint = std::int8_t;
inline constexpr Hint kObject = 127;
inline constexpr Hint kBackground = -127;
/// Background that teaches nothing.
inline constexpr Hint kPadding = -128;

using Level = std::uint16_t;
inline constexpr int kLevels = 4096;

/// The voxels from which histograms are taken.
enum class Sample : std::uint8_t { other, stroke, background, padding };
inline constexpr int kSamples = 4;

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

BIOKERN_HOST_DEVICE Sample sample_of(Hint hint) {
  if (hint == kObject) return Sample::stroke;
  if (hint == kPadding) return Sample::padding;
  return hint == kBackground ? Sample::background : Sample::other;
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

/// The natural logarithm of the odds of tumour, in 1 / kOddsUnit.
using Odds = std::int16_t;
inline constexpr int kOddsUnit = 256;
inline constexpr int kMostOdds = 12 * kOddsUnit;
/// In the cut no voxel is surer than this, so that a correction can overrule it.
inline constexpr int kSureOdds = 4 * kOddsUnit;
inline constexpr int kOddsPerPull = 32;

/// Places between cells are multiples of 1 / kPlaceUnit.
inline constexpr int kPlaceBits = 7;
inline constexpr int kPlaceUnit = 1 << kPlaceBits;

BIOKERN_HOST_DEVICE int mix_odds(int before, int after, int place) {
  return before + (((after - before) * (place % kPlaceUnit) + kPlaceUnit / 2) >> kPlaceBits);
}

/// A coarse grid of odds, read at a box's voxels by interpolating along y, then z, then x.
struct OddsField {
  const Odds* cells;
  Shape grid;
  /// Each voxel's place along each axis; a cell follows every one.
  const std::int32_t* x;
  const std::int32_t* y;
  const std::int32_t* z;

  [[nodiscard]] BIOKERN_HOST_DEVICE const Odds* row(Index j, Index k) const {
    return cells + (z[k] / kPlaceUnit * grid.y + y[j] / kPlaceUnit) * grid.x;
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE int across(const Odds* cell, int down, int deep) const {
    const Odds* next = cell + grid.x * grid.y;
    return mix_odds(mix_odds(cell[0], cell[grid.x], down), mix_odds(next[0], next[grid.x], down), deep);
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE int at(Index i, Index j, Index k) const {
    const Odds* cell = row(j, k) + x[i] / kPlaceUnit;
    return mix_odds(across(cell, y[j], z[k]), across(cell + 1, y[j], z[k]), x[i]);
  }
  /// The `grid.x` values between which the voxels of one row lie.
  void fill_line(Index j, Index k, std::int32_t* line) const {
    const Odds* first = row(j, k);
    const int down = y[j];
    const int deep = z[k];
    for (Index i = 0; i < grid.x; ++i) line[i] = across(first + i, down, deep);
  }
};

/// A free voxel's terminal capacity is the sum of one part from its level and one from its odds.
struct RegionTerm {
  /// Either may be null.
  const Capacity* by_level;
  OddsField odds;
  /// Sixteen times the capacity for each step of the odds.
  Capacity gain;
  /// More than all of a voxel's edges together.
  Capacity fixed;
};

BIOKERN_HOST_DEVICE Capacity terminal_of(Level level, Hint hint, Index x, Index y, Index z, const RegionTerm& term) {
  if (hint == kObject) return term.fixed;
  if (hint <= kBackground) return -term.fixed;
  const Capacity by_level = term.by_level != nullptr ? term.by_level[level] : 0;
  if (term.odds.cells == nullptr) return by_level;
  const int odds = term.odds.at(x, y, z);
  const int bounded = odds < -kSureOdds ? -kSureOdds : odds > kSureOdds ? kSureOdds : odds;
  return by_level + (((bounded + kOddsPerPull * hint) * term.gain) >> 4);
}

}  // namespace biokern::tumor
