// The data that the steps of the tracker hand to each other. z counts samples and x lines.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "biokern/core/geometry.hpp"
#include "core/portable.hpp"

namespace biokern::strain {

struct Cell {
  int z = 0;
  int x = 0;
};

BIOKERN_HOST_DEVICE constexpr Cell operator+(Cell a, int n) { return {a.z + n, a.x + n}; }

struct Shift {
  float z = 0;
  float x = 0;
};

/// The surface has kPhases points a lag, up to kSurfaceReach lags from its centre.
inline constexpr int kPhases = 4;
inline constexpr int kSurfaceReach = 3;
inline constexpr int kSurfaceCentre = kPhases * kSurfaceReach;
inline constexpr int kSurfaceSize = 2 * kSurfaceCentre + 1;
/// Interpolation at n + t, 0 <= t < 1, reads kTaps samples from n - kTapsBefore on.
inline constexpr int kTaps = 8;
inline constexpr int kTapsBefore = 3;
/// So a surface depends on the whole lags within kCrossReach of its centre.
inline constexpr int kCrossReach = kSurfaceReach + kTapsBefore;
inline constexpr int kCrossSize = 2 * kCrossReach + 1;
/// Rows, columns or elements that tuned kernels may read beyond those that count.
inline constexpr int kSlack = 32;

/// A frame inside a readable border.
struct Plane {
  float* origin = nullptr;
  Cell size;
  Cell border;

  [[nodiscard]] BIOKERN_HOST_DEVICE Cell padded() const { return {size.z + 2 * border.z, size.x + 2 * border.x}; }
  [[nodiscard]] BIOKERN_HOST_DEVICE Index stride() const { return size.x + 2 * border.x; }
  [[nodiscard]] BIOKERN_HOST_DEVICE float* at(int z, int x) const { return origin + z * stride() + x; }
  [[nodiscard]] BIOKERN_HOST_DEVICE bool holds(int z, int x) const {
    return z >= 0 && z < size.z && x >= 0 && x < size.x;
  }
};

/// Equal windows at even steps; nodes are their centres.
struct Nodes {
  Cell count;
  Cell step;
  Cell kernel;
  /// The first window's first sample and line.
  Cell start;

  /// As many windows as fit into `size`, centred.
  [[nodiscard]] static Nodes covering(Cell size, Cell kernel, Cell step) {
    const Cell room{size.z - kernel.z, size.x - kernel.x};
    return {{room.z / step.z + 1, room.x / step.x + 1}, step, kernel, {room.z % step.z / 2, room.x % step.x / 2}};
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE Index size() const { return Index{count.z} * count.x; }
  [[nodiscard]] BIOKERN_HOST_DEVICE Index index(int i, int j) const { return Index{i} * count.x + j; }
  [[nodiscard]] BIOKERN_HOST_DEVICE bool holds(int i, int j) const {
    return i >= 0 && i < count.z && j >= 0 && j < count.x;
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE Cell corner(int i, int j) const {
    return {start.z + i * step.z, start.x + j * step.x};
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE Cell centre(int i, int j) const {
    return {start.z + i * step.z + kernel.z / 2, start.x + j * step.x + kernel.x / 2};
  }
};

/// The sums of a(p) b(p + lag) over each node's window, for all lags within `reach`.
struct CrossTerms {
  float* data = nullptr;
  Cell reach;

  [[nodiscard]] BIOKERN_HOST_DEVICE int rows() const { return 2 * reach.z + 1; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int columns() const { return 2 * reach.x + 1; }
  [[nodiscard]] BIOKERN_HOST_DEVICE Index lags() const { return Index{rows()} * columns(); }
  [[nodiscard]] BIOKERN_HOST_DEVICE float* at(Index node, int z, int x) const {
    return data + node * lags() + Index{z + reach.z} * columns() + x + reach.x;
  }
};

/// Frames are scaled to a peak near 1, so a window with less energy than this holds no echo.
inline constexpr float kLeastEnergy = 1e-12F;

BIOKERN_HOST_DEVICE float inverse_norm(float energy) { return energy > kLeastEnergy ? 1 / std::sqrt(energy) : 0; }

/// `inverse_norm` of b's windows by their corner, at `phases` positions a sample and a line.
struct Norms {
  float* data = nullptr;
  /// The first corner, and the whole corners along each axis.
  Cell first;
  Cell size;
  int phases = 1;

  /// For every window of `nodes`, moved by up to `reach`.
  [[nodiscard]] static Norms around(const Nodes& nodes, Cell reach, int phases) {
    const Cell span{(nodes.count.z - 1) * nodes.step.z + 1, (nodes.count.x - 1) * nodes.step.x + 1};
    return {nullptr,
            {nodes.start.z - reach.z, nodes.start.x - reach.x},
            {span.z + 2 * reach.z, span.x + 2 * reach.x},
            phases};
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE Index stride() const { return Index{size.x} * phases; }
  [[nodiscard]] BIOKERN_HOST_DEVICE Index elements() const { return stride() * size.z * phases; }
  [[nodiscard]] BIOKERN_HOST_DEVICE float* at(int z, int x) const {
    return data + ((z - first.z) * stride() + (x - first.x)) * phases;
  }
};

/// All that the normalised correlation of two frames is made of.
struct Match {
  Plane a;
  Plane b;
  Nodes nodes;
  CrossTerms cross;
  Norms norms;
  /// The energy of each window of a.
  const float* energy = nullptr;
  /// If set, that of each window of b stands for all its lags, in place of `norms`.
  const float* b_energy = nullptr;

  /// The correlation at a whole lag.
  [[nodiscard]] BIOKERN_HOST_DEVICE float rho(int i, int j, Cell lag, float a_norm) const {
    const Cell corner = nodes.corner(i, j);
    const float b_norm =
        b_energy ? inverse_norm(b_energy[nodes.index(i, j)]) : *norms.at(corner.z + lag.z, corner.x + lag.x);
    return *cross.at(nodes.index(i, j), lag.z, lag.x) * b_norm * a_norm;
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE float a_norm(int i, int j) const { return inverse_norm(energy[nodes.index(i, j)]); }
};

/// What is known about one node's displacement.
struct Estimate {
  Shift shift;
  float rho = 0;
  bool has_echo = false;
  bool fell_back = false;
  /// The whole lag lay on the rim of the search.
  bool at_axial_limit = false;
  bool at_lateral_limit = false;
};

/// Displacements on a grid, read bilinearly and continued linearly beyond it.
struct Field {
  Shift* values = nullptr;
  Cell count;
  /// The first node and the step, in the frame's samples and lines.
  Shift first;
  Shift step;

  struct Place {
    int low;
    int high;
    float share;
  };

  /// `factor` is the number of samples in a row of the plane that `nodes` lie on.
  [[nodiscard]] static Field on(const Nodes& nodes, Shift* values, int factor) {
    const Cell first = nodes.centre(0, 0);
    return {values,
            nodes.count,
            {static_cast<float>(first.z * factor), static_cast<float>(first.x)},
            {static_cast<float>(nodes.step.z * factor), static_cast<float>(nodes.step.x)}};
  }

  [[nodiscard]] BIOKERN_HOST_DEVICE static Place place(float position, int count) {
    const int low = std::max(0, std::min(static_cast<int>(position), count - 2));
    return {low, std::min(low + 1, count - 1), position - static_cast<float>(low)};
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE static Shift mix(Shift a, Shift b, float share) {
    return {a.z + (b.z - a.z) * share, a.x + (b.x - a.x) * share};
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE Place row_at(float z) const { return place((z - first.z) / step.z, count.z); }
  [[nodiscard]] BIOKERN_HOST_DEVICE Place column_at(float x) const { return place((x - first.x) / step.x, count.x); }
  [[nodiscard]] BIOKERN_HOST_DEVICE Shift on_row(int i, Place column) const {
    return mix(values[Index{i} * count.x + column.low], values[Index{i} * count.x + column.high], column.share);
  }
  /// Zero for a field without values.
  [[nodiscard]] BIOKERN_HOST_DEVICE Shift at(float z, float x) const {
    if (!values) return {};
    const Place row = row_at(z);
    const Place column = column_at(x);
    return mix(on_row(row.low, column), on_row(row.high, column), row.share);
  }
};

/// What a frame shows of its nature. The sums are over samples times `scale_for(peak)`.
struct FrameStatistics {
  /// The largest magnitude; not finite if any sample is not.
  float peak = 0;
  double sum = 0;
  double squares = 0;
  /// Of each sample and the next on its line.
  double products = 0;
};

/// The power of two that brings `peak` near 1 without rounding any sample.
BIOKERN_HOST_DEVICE float scale_for(float peak) {
  int exponent = 0;
  std::frexp(peak, &exponent);
  return std::ldexp(1.0F, -std::max(-126, std::min(exponent, 126)));
}

}  // namespace biokern::strain
