// The estimators that locate the peak of a correlation surface between its points.
#pragma once

#include <array>

#include "biokern/strain.hpp"
#include "strain/layout.hpp"

namespace biokern::strain {

/// kSurfaceSize x kSurfaceSize correlations at quarter lags.
template <class Real>
struct Surface {
  const Real* values;
  int stride;

  BIOKERN_HOST_DEVICE Real operator()(int z, int x) const { return values[z * stride + x]; }
};

/// In points of the surface.
struct SurfacePoint {
  double z = 0;
  double x = 0;
};

struct PeakRule {
  Estimator estimator;
  float level;
};

/// Climbs from the centre to a local maximum in moves of `move` points, staying that far from the rim.
template <class Real>
BIOKERN_HOST_DEVICE Cell climb(Surface<Real> surface, int move) {
  Cell top{kSurfaceCentre, kSurfaceCentre};
  Real height = surface(top.z, top.x);
  for (bool moved = true; moved;) {
    moved = false;
    const Cell from = top;
    for (int z = std::max(from.z - move, move); z <= from.z + move && z < kSurfaceSize - move; z += move) {
      for (int x = std::max(from.x - move, move); x <= from.x + move && x < kSurfaceSize - move; x += move) {
        if (surface(z, x) <= height) continue;
        height = surface(z, x);
        top = {z, x};
        moved = true;
      }
    }
  }
  return top;
}

/// Where the parabola through three even points peaks, at most one point from the middle one.
BIOKERN_HOST_DEVICE double parabola_peak(double before, double middle, double after) {
  const double curvature = before - 2 * middle + after;
  return curvature < 0 ? std::max(-1.0, std::min((before - after) / (2 * curvature), 1.0)) : 0;
}

template <class Real>
BIOKERN_HOST_DEVICE SurfacePoint parabolic_offset(Surface<Real> s, Cell top, int move) {
  const Real middle = s(top.z, top.x);
  return {move * parabola_peak(s(top.z - move, top.x), middle, s(top.z + move, top.x)),
          move * parabola_peak(s(top.z, top.x - move), middle, s(top.z, top.x + move))};
}

/// The peak of the quadratic through the 3x3 points around `top`; two parabolas if it has none nearby.
template <class Real>
BIOKERN_HOST_DEVICE SurfacePoint quadratic_offset(Surface<Real> surface, Cell top) {
  const auto s = [&](int z, int x) { return static_cast<double>(surface(top.z + z, top.x + x)); };
  const double gz = (s(1, 0) - s(-1, 0)) / 2;
  const double gx = (s(0, 1) - s(0, -1)) / 2;
  const double zz = s(1, 0) - 2 * s(0, 0) + s(-1, 0);
  const double xx = s(0, 1) - 2 * s(0, 0) + s(0, -1);
  const double zx = (s(1, 1) - s(1, -1) - s(-1, 1) + s(-1, -1)) / 4;
  const double determinant = zz * xx - zx * zx;
  if (zz < 0 && determinant > 0) {
    const SurfacePoint offset{(zx * gx - xx * gz) / determinant, (zx * gz - zz * gx) / determinant};
    if (std::abs(offset.z) <= kPhases && std::abs(offset.x) <= kPhases) return offset;
  }
  return parabolic_offset(surface, top, 1);
}

/// The 4-connected points above a level around a maximum, as one bit mask a row.
template <class Real>
class Plateau {
 public:
  BIOKERN_HOST_DEVICE Plateau(Surface<Real> surface, Cell top, Real level)
      : surface_(surface), top_(top), level_(level), first_(top.z), last_(top.z) {
    inside_[top.z] = spread(top.z, 1U << top.x);
    for (bool grew = true; grew && !open_;) {
      grew = false;
      for (int z = first_; z <= last_ && !open_; ++z) grew |= flow(z, z + 1);
      for (int z = last_; z >= first_ && !open_; --z) grew |= flow(z, z - 1);
    }
  }

  /// True if it touches the rim of the surface.
  [[nodiscard]] BIOKERN_HOST_DEVICE bool is_open() const { return open_; }

  /// Calls `visit` with the crossing of the level on each edge that leaves a closed plateau, relative to its top.
  template <class Visit>
  BIOKERN_HOST_DEVICE void for_each_crossing(Visit visit) const {
    for (int z = first_; z <= last_; ++z) {
      const auto cross = [&](unsigned leaving, int dz, int dx) {
        for (; leaving != 0; leaving &= leaving - 1) {
          const int x = lowest_bit(leaving);
          const double share = (surface_(z, x) - level_) / (surface_(z, x) - surface_(z + dz, x + dx));
          visit(SurfacePoint{z - top_.z + share * dz, x - top_.x + share * dx});
        }
      };
      const unsigned row = inside_[z];
      cross(row & ~inside_[z - 1], -1, 0);
      cross(row & ~inside_[z + 1], 1, 0);
      cross(row & ~(row << 1), 0, -1);
      cross(row & ~(row >> 1), 0, 1);
    }
  }

 private:
  BIOKERN_HOST_DEVICE static int lowest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
    return __ffs(static_cast<int>(bits)) - 1;
#else
    return __builtin_ctz(bits);
#endif
  }

  /// The runs above the level in row `z` that hold one of `seeds`.
  BIOKERN_HOST_DEVICE unsigned spread(int z, unsigned seeds) {
    unsigned runs = 0;
    while (seeds != 0) {
      int low = lowest_bit(seeds);
      seeds &= seeds - 1;
      if (surface_(z, low) <= level_) continue;
      int high = low;
      while (low > 0 && surface_(z, low - 1) > level_) --low;
      while (high < kSurfaceSize - 1 && surface_(z, high + 1) > level_) ++high;
      open_ |= z == 0 || z == kSurfaceSize - 1 || low == 0 || high == kSurfaceSize - 1;
      runs |= (2U << high) - (1U << low);
      seeds &= ~runs;
    }
    return runs;
  }

  BIOKERN_HOST_DEVICE bool flow(int from, int to) {
    const unsigned added = spread(to, inside_[from] & ~inside_[to] & ~tried_[to]);
    tried_[to] |= inside_[from];
    if (added == 0) return false;
    inside_[to] |= added;
    first_ = std::min(first_, to);
    last_ = std::max(last_, to);
    return true;
  }

  Surface<Real> surface_;
  Cell top_;
  Real level_;
  int first_;
  int last_;
  bool open_ = false;
  std::array<unsigned, kSurfaceSize> inside_{};
  std::array<unsigned, kSurfaceSize> tried_{};
};

/// Least squares for A z^2 + B zx + C x^2 + D z + E x = 1.
class ConicFit {
 public:
  BIOKERN_HOST_DEVICE void add(double z, double x) {
    const std::array<double, kTerms + 1> terms{z * z, z * x, x * x, z, x, 1};
    BIOKERN_UNROLL
    for (int i = 0; i < kTerms; ++i) {
      BIOKERN_UNROLL
      for (int j = i; j <= kTerms; ++j) normal_[i][j] += terms[i] * terms[j];
    }
  }

  /// False unless the conic is an ellipse.
  BIOKERN_HOST_DEVICE bool solve(SurfacePoint& centre) {
    BIOKERN_UNROLL
    for (int k = 0; k < kTerms; ++k) {
      if (normal_[k][k] < 1e-9) return false;
      BIOKERN_UNROLL
      for (int i = k + 1; i < kTerms; ++i) {
        const double factor = normal_[k][i] / normal_[k][k];
        BIOKERN_UNROLL
        for (int j = i; j <= kTerms; ++j) normal_[i][j] -= factor * normal_[k][j];
      }
    }
    std::array<double, kTerms> c{};
    BIOKERN_UNROLL
    for (int i = kTerms - 1; i >= 0; --i) {
      double rest = normal_[i][kTerms];
      BIOKERN_UNROLL
      for (int j = i + 1; j < kTerms; ++j) rest -= normal_[i][j] * c[j];
      c[i] = rest / normal_[i][i];
    }
    const double q = 4 * c[0] * c[2] - c[1] * c[1];
    if (q <= 0) return false;
    centre = {(c[1] * c[4] - 2 * c[2] * c[3]) / q, (c[1] * c[3] - 2 * c[0] * c[4]) / q};
    return true;
  }

 private:
  static constexpr int kTerms = 5;
  /// The upper triangle of the normal equations, and their right side.
  std::array<std::array<double, kTerms + 1>, kTerms> normal_{};
};

/// The centre of the ellipse through the contour at `level` times the maximum; false if there is none within one lag.
template <class Real>
BIOKERN_HOST_DEVICE bool coupled_offset(Surface<Real> surface, Cell top, float level, SurfacePoint& offset) {
  if (surface(top.z, top.x) <= 0) return false;
  const Plateau<Real> plateau(surface, top, level * surface(top.z, top.x));
  if (plateau.is_open()) return false;
  SurfacePoint mean;
  int count = 0;
  plateau.for_each_crossing([&](SurfacePoint p) {
    mean = {mean.z + p.z, mean.x + p.x};
    ++count;
  });
  if (count < 6) return false;
  mean = {mean.z / count, mean.x / count};
  ConicFit fit;
  plateau.for_each_crossing([&](SurfacePoint p) { fit.add(p.z - mean.z, p.x - mean.x); });
  if (!fit.solve(offset)) return false;
  offset = {offset.z + mean.z, offset.x + mean.x};
  return std::abs(offset.z) <= kPhases && std::abs(offset.x) <= kPhases;
}

/// The whole lag that a search left in `estimate`.
BIOKERN_HOST_DEVICE Cell whole_lag(const Estimate& estimate) {
  return {static_cast<int>(estimate.shift.z), static_cast<int>(estimate.shift.x)};
}

/// Adds the position of the peak to the whole lag in `estimate`, on which `surface` is centred.
template <class Real>
BIOKERN_HOST_DEVICE void locate_peak(Surface<Real> surface, PeakRule rule, Estimate& estimate) {
  const bool whole = rule.estimator == Estimator::parabolic;
  const Cell top = climb(surface, whole ? kPhases : 1);
  SurfacePoint offset;
  if (whole) {
    offset = parabolic_offset(surface, top, kPhases);
  } else if (rule.estimator == Estimator::quadratic || !coupled_offset(surface, top, rule.level, offset)) {
    offset = quadratic_offset(surface, top);
    estimate.fell_back = rule.estimator == Estimator::coupled;
  }
  estimate.shift.z += static_cast<float>((top.z - kSurfaceCentre + offset.z) / kPhases);
  estimate.shift.x += static_cast<float>((top.x - kSurfaceCentre + offset.x) / kPhases);
  estimate.rho = std::min(static_cast<float>(surface(top.z, top.x)), 1.0F);
}

}  // namespace biokern::strain
