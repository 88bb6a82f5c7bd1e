// The steps from pixels to one cell of the network's inputs, for host and device.
#pragma once

#include "tumor/network.hpp"

namespace biokern::tumor {

/// Each cell of a line as a weighted sum of `taps` adjacent pixels, from `first[cell]`.
struct LineWeights {
  const std::int32_t* first;
  const float* shares;
  int taps;
};

/// Sums along y, then x, then z, as `to_grid` does.
BIOKERN_HOST_DEVICE float cell_value(const float* pixels, Index row_stride, Index slice_stride, const LineWeights& x,
                                     const LineWeights& y, const LineWeights& z, int i, int j, int k) {
  const float* corner = pixels + z.first[k] * slice_stride + y.first[j] * row_stride + x.first[i];
  float cell = 0;
  for (int c = 0; c < z.taps; ++c) {
    float slice = 0;
    for (int a = 0; a < x.taps; ++a) {
      float column = 0;
      for (int b = 0; b < y.taps; ++b)
        column += y.shares[j * y.taps + b] * corner[c * slice_stride + b * row_stride + a];
      slice += x.shares[i * x.taps + a] * column;
    }
    cell += z.shares[k * z.taps + c] * slice;
  }
  return cell;
}

/// The most seeds that the network is shown.
inline constexpr int kShownSeeds = 8;

/// Cells of the grid. Where none are `given`, the middle one stands in.
struct ShownSeeds {
  int at[kShownSeeds][3];
  int count;
  bool given;

  /// The index of one of the nine cells in and around each seed, in its slice.
  [[nodiscard]] BIOKERN_HOST_DEVICE Index around(int number, Shape grid) const {
    const int* seed = at[number / 9];
    const Index x = seed[0] + number % 3 - 1;
    const Index y = seed[1] + number % 9 / 3 - 1;
    return (seed[2] * grid.y + (y < 0        ? 0
                                : y < grid.y ? y
                                             : grid.y - 1)) *
               grid.x +
           (x < 0        ? 0
            : x < grid.x ? x
                         : grid.x - 1);
  }
};

/// The squared distance at which closeness halves.
BIOKERN_HOST_DEVICE int bell_of(Shape grid) { return static_cast<int>((grid.x / 8) * (grid.x / 8)); }
BIOKERN_HOST_DEVICE int closeness_of(int squared, int bell) { return kMostActive * bell / (bell + squared); }

/// How levels become the first three inputs. `below` counts the cells under each level, and under kLevels.
struct LevelScales {
  /// `seeded` is the mean level around the seeds.
  BIOKERN_HOST_DEVICE void learn(const int* below, int seeded) {
    const int cells = below[kLevels];
    const auto least = [](int low, int high, auto suffices) {
      while (low < high) {
        const int middle = (low + high) / 2;
        if (suffices(middle)) {
          high = middle;
        } else {
          low = middle + 1;
        }
      }
      return low;
    };
    typical = seeded;
    dark = least(0, kLevels - 1, [&](int level) { return below[level + 1] >= cells / 200; });
    range = least(dark + 1, kLevels - 1, [&](int level) { return below[level + 1] >= cells - cells / 200; }) - dark;
    // How far from the typical level one must go to take in a third of the cells.
    spread = least(1, kLevels, [&](int far) {
      return below[seeded + far < kLevels ? seeded + far : kLevels] - below[seeded < far ? 0 : seeded - far + 1] >=
             cells / 3;
    });
  }

  /// Intensity, rank and likeness, from the lowest byte up.
  [[nodiscard]] BIOKERN_HOST_DEVICE std::uint32_t inputs(const int* below, int level) const {
    const int scaled = kMostActive * (level - dark) / range;
    const int intensity = scaled < 0 ? 0 : scaled > kMostActive ? kMostActive : scaled;
    const int rank = kMostActive * (below[level] + below[level + 1]) / (2 * below[kLevels]);
    const int likeness = 64 + 63 * (level - typical) / (std::abs(level - typical) + 2 * spread);
    return static_cast<std::uint32_t>(intensity | rank << 8 | likeness << 16);
  }

  int typical;
  int dark;
  int range;
  int spread;
};

}  // namespace biokern::tumor
