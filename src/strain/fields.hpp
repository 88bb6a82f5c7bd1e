// Steps on the grid of nodes: combining passes, smoothing, filling in and differentiating.
#pragma once

#include <array>
#include <limits>

#include "biokern/strain.hpp"
#include "strain/layout.hpp"

namespace biokern::strain {

/// 0 up to `low`, 1 from `high` on. Decisions fade in like this so that rounding cannot flip them between back ends.
BIOKERN_HOST_DEVICE float ramp(float value, float low, float high) {
  return std::max(0.0F, std::min((value - low) / (high - low), 1.0F));
}

/// The share of a node's window that lies outside the second frame once moved by `shift`.
BIOKERN_HOST_DEVICE float share_outside(const Nodes& nodes, Cell frame, int i, int j, Shift shift) {
  const auto along = [](int corner, float move, int kernel, int size) {
    const float first = static_cast<float>(corner) + move;
    return std::max(0.0F, std::max(-first, first - static_cast<float>(size - kernel))) / static_cast<float>(kernel);
  };
  const Cell corner = nodes.corner(i, j);
  return along(corner.z, shift.z, nodes.kernel.z, frame.z) + along(corner.x, shift.x, nodes.kernel.x, frame.x);
}

/// A displacement and how much it counts in smoothing.
struct Vote {
  Shift shift;
  float weight;
};

/// Even a node without a match counts this much, so that every neighbourhood has a fit.
inline constexpr float kLeastWeight = 0.005F;

struct CoarseVote {
  Nodes nodes;
  const Estimate* estimates;
  Vote* votes;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Estimate& e = estimates[nodes.index(i, j)];
    const float trust = ramp(e.rho, 0.1F, 0.7F);
    votes[nodes.index(i, j)] = {e.shift, kLeastWeight + trust * trust};
  }
};

/// Adds a pass's residual to the field that warped its frame, and keeps the sum where it correlates no worse.
struct Combine {
  Nodes nodes;
  Cell frame;
  Field warp;
  const Estimate* residuals;
  bool is_first;
  Estimate* estimates;
  Vote* votes;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Index node = nodes.index(i, j);
    const Cell centre = nodes.centre(i, j);
    Estimate fresh = residuals[node];
    const Shift prior =
        warp.at(static_cast<float>(centre.z) + fresh.shift.z, static_cast<float>(centre.x) + fresh.shift.x);
    fresh.shift = {prior.z + fresh.shift.z, prior.x + fresh.shift.x};
    Estimate& kept = estimates[node];
    if (is_first) {
      kept = fresh;
    } else {
      const float gain = ramp(fresh.rho - kept.rho, -0.04F, -0.01F);
      kept.shift = Field::mix(kept.shift, fresh.shift, gain);
      kept.rho += (fresh.rho - kept.rho) * gain;
      if (gain > 0.5F) kept.fell_back = fresh.fell_back;
    }
    const float inside = 1 - ramp(share_outside(nodes, frame, i, j, kept.shift), 0.02F, 0.12F);
    const float trust = inside * ramp(kept.rho, 0.35F, 0.95F);
    votes[node] = {Field::mix(prior, kept.shift, ramp(trust, 0, 0.25F)), kLeastWeight + trust * trust};
  }
};

/// The 3x3 median of each component. Neighbours count in opposite pairs, so a plane stays as it is at the rim too.
struct Median {
  Nodes nodes;
  Cell spread;
  const Vote* votes;
  Vote* medians;

  BIOKERN_HOST_DEVICE static float middle(float a, float b, float c) {
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  }
  BIOKERN_HOST_DEVICE static float median(const std::array<float, 9>& v) {
    float highest_low = -std::numeric_limits<float>::infinity();
    float lowest_high = std::numeric_limits<float>::infinity();
    BIOKERN_UNROLL
    for (int k = 0; k < 9; k += 3) {
      highest_low = std::max(highest_low, std::min(v[k], std::min(v[k + 1], v[k + 2])));
      lowest_high = std::min(lowest_high, std::max(v[k], std::max(v[k + 1], v[k + 2])));
    }
    return middle(highest_low, middle(middle(v[0], v[1], v[2]), middle(v[3], v[4], v[5]), middle(v[6], v[7], v[8])),
                  lowest_high);
  }

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    constexpr float kFar = std::numeric_limits<float>::max();
    std::array<float, 9> z{};
    std::array<float, 9> x{};
    BIOKERN_UNROLL
    for (int k = 0; k < 9; ++k) {
      const int di = (k / 3 - 1) * spread.z;
      const int dj = (k % 3 - 1) * spread.x;
      const float missing = k < 4 ? -kFar : kFar;
      const bool paired = nodes.holds(i + di, j + dj) && nodes.holds(i - di, j - dj);
      const Shift shift = paired ? votes[nodes.index(i + di, j + dj)].shift : Shift{missing, missing};
      z[k] = shift.z;
      x[k] = shift.x;
    }
    medians[nodes.index(i, j)] = {{median(z), median(x)}, votes[nodes.index(i, j)].weight};
  }
};

/// The plane that best fits the votes under a Gaussian of 1.5 taps, `spread` nodes apart. It extrapolates at the rim.
struct PlaneFit {
  Nodes nodes;
  Cell spread;
  const Vote* votes;
  /// Sure votes that differ by this much from one tap to the next have slipped, and the fit stays on its own side.
  Shift slip;

  /// For each tap of a row or column, 1, or down to 0 beyond a slip in the component `across`.
  template <int kReach>
  [[nodiscard]] BIOKERN_HOST_DEVICE std::array<float, 2 * kReach + 1> bonds(int i, int j, Cell move,
                                                                            float Shift::* across) const {
    std::array<float, 2 * kReach + 1> bond{};
    bond[kReach] = 1;
    BIOKERN_UNROLL
    for (int side = -1; side <= 1; side += 2) {
      BIOKERN_UNROLL
      for (int k = side; k != side * (kReach + 1); k += side) {
        if (!nodes.holds(i + k * move.z, j + k * move.x)) continue;
        const Vote& near = votes[nodes.index(i + (k - side) * move.z, j + (k - side) * move.x)];
        const Vote& far = votes[nodes.index(i + k * move.z, j + k * move.x)];
        const float gap = ramp(std::abs(far.shift.*across - near.shift.*across) / slip.*across, 1, 1.5F);
        bond[kReach + k] = bond[kReach + k - side] * (1 - gap * ramp(std::min(near.weight, far.weight), 0.05F, 0.25F));
      }
    }
    return bond;
  }

  /// Its value at a node, and the mean weight of the votes.
  [[nodiscard]] BIOKERN_HOST_DEVICE Vote at(int i, int j) const {
    constexpr int kReach = 4;
    constexpr std::array<float, 2 * kReach + 1> kGaussian{0.0286F, 0.1353F, 0.4111F, 0.8007F, 1,
                                                          0.8007F, 0.4111F, 0.1353F, 0.0286F};
    const Shift own = votes[nodes.index(i, j)].shift;
    // Weighted sums of 1, u.z and u.x: plain, times the row offset and times the column offset.
    std::array<double, 3> plain{};
    std::array<double, 3> by_row{};
    std::array<double, 3> by_column{};
    double rr = 0;
    double rc = 0;
    double cc = 0;
    float taps = 0;
    const auto rows = bonds<kReach>(i, j, {spread.z, 0}, &Shift::x);
    const auto columns = bonds<kReach>(i, j, {0, spread.x}, &Shift::z);
    BIOKERN_UNROLL
    for (int r = -kReach; r <= kReach; ++r) {
      if (!nodes.holds(i + r * spread.z, j)) continue;
      std::array<float, 3> sum{};
      std::array<float, 3> moment{};
      float square = 0;
      BIOKERN_UNROLL
      for (int c = -kReach; c <= kReach; ++c) {
        if (!nodes.holds(i, j + c * spread.x)) continue;
        const Vote& vote = votes[nodes.index(i + r * spread.z, j + c * spread.x)];
        const float weight = vote.weight * kGaussian[c + kReach] * columns[c + kReach];
        const std::array<float, 3> terms{weight, weight * (vote.shift.z - own.z), weight * (vote.shift.x - own.x)};
        for (int k = 0; k < 3; ++k) {
          sum[k] += terms[k];
          moment[k] += terms[k] * static_cast<float>(c);
        }
        square += weight * static_cast<float>(c * c);
        taps += kGaussian[r + kReach] * rows[r + kReach] * kGaussian[c + kReach] * columns[c + kReach];
      }
      const double weight = kGaussian[r + kReach] * rows[r + kReach];
      for (int k = 0; k < 3; ++k) {
        plain[k] += weight * sum[k];
        by_row[k] += weight * r * sum[k];
        by_column[k] += weight * moment[k];
      }
      rr += weight * r * r * sum[0];
      rc += weight * r * moment[0];
      cc += weight * square;
    }
    // The ridge keeps a single row or column of nodes solvable.
    constexpr double kRidge = 1e-4;
    const double mean_row = by_row[0] / plain[0];
    const double mean_column = by_column[0] / plain[0];
    rr += kRidge * plain[0] - mean_row * by_row[0];
    cc += kRidge * plain[0] - mean_column * by_column[0];
    rc -= mean_row * by_column[0];
    const auto fit = [&](int k) {
      const double r = by_row[k] - mean_row * plain[k];
      const double c = by_column[k] - mean_column * plain[k];
      const double tilt = ((cc * r - rc * c) * mean_row + (rr * c - rc * r) * mean_column) / (rr * cc - rc * rc);
      return static_cast<float>(plain[k] / plain[0] - tilt);
    };
    return {{own.z + fit(1), own.x + fit(2)}, static_cast<float>(plain[0]) / taps};
  }
};

/// The field for the next warp. It keeps up to `detail` of an axial edge that stands out in a sure neighbourhood.
struct Smooth {
  PlaneFit fit;
  float detail;
  Shift* smoothed;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Index node = fit.nodes.index(i, j);
    const Vote smooth = fit.at(i, j);
    const Shift sharp{fit.votes[node].shift.z, smooth.shift.x};
    smoothed[node] =
        Field::mix(smooth.shift, sharp,
                   detail * ramp(std::abs(sharp.z - smooth.shift.z), 0.05F, 0.3F) * ramp(smooth.weight, 0.6F, 0.9F));
  }
};

/// What the tracker knows of a node in the end.
struct Outcome {
  Estimate estimate;
  float axial_strain;
  float lateral_strain;
  float shear_strain;
  bool valid;
  /// The field breaks here, so no slope reaches this node from another.
  bool slips;
};

/// Decides which nodes are valid, and fills in the others from the smoothed medians.
struct Judge {
  PlaneFit medians;
  Cell frame;
  const Estimate* estimates;
  float min_correlation;
  /// How far a valid node may lie from its neighbours' median.
  Shift tolerance;
  /// Whether valid nodes lean on the smoothed field where their whole neighbourhood correlates poorly.
  bool denoises;
  Outcome* outcomes;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Index node = medians.nodes.index(i, j);
    Estimate e = estimates[node];
    const Shift median = medians.votes[node].shift;
    const bool valid = e.rho > 0 && e.rho >= min_correlation &&
                       share_outside(medians.nodes, frame, i, j, e.shift) <= 0.04F &&
                       std::abs(e.shift.z - median.z) <= tolerance.z && std::abs(e.shift.x - median.x) <= tolerance.x;
    const Vote smooth = valid && !denoises ? Vote{} : medians.at(i, j);
    const float lean = denoises ? ramp(1 - smooth.weight, 0.03F, 0.22F) : 0;
    e.shift = Field::mix(e.shift, smooth.shift, valid ? lean : 1);
    outcomes[node].estimate = e;
    outcomes[node].valid = valid;
    outcomes[node].slips = false;
  }
};

/// Parallel lines, or those of a sector.
struct Beams {
  /// From line to line; 0 if they are parallel.
  float radians = 0;
  /// Samples from the apex to the first one.
  float apex = 0;
  /// For parallel lines, millimetres a sample over millimetres a line; NaN if unknown.
  float aspect = 0;

  [[nodiscard]] static Beams of(const Options& settings, Spacing spacing_mm, Index lines);
};

/// Strain by least-squares slopes over `reach` nodes each way, or as many as the grid has.
struct Differentiate {
  Nodes nodes;
  int reach;
  Beams beams;
  Outcome* outcomes;

  [[nodiscard]] BIOKERN_HOST_DEVICE Shift slope(Index node, Index stride, int position, int count, int step) const {
    const auto extent = [&](Index move, int room) {
      int k = 0;
      while (k < std::min(reach, room) && (outcomes[node].slips || !outcomes[node + (k + 1) * move].slips)) ++k;
      return k;
    };
    int first = -extent(-stride, position);
    int last = extent(stride, count - 1 - position);
    if (first == last) {
      first = std::max(-1, -position);
      last = std::min(1, count - 1 - position);
    }
    if (first == last) return {};
    const Shift own = outcomes[node].estimate.shift;
    Shift sum;
    float squares = 0;
    for (int k = first; k <= last; ++k) {
      const float offset = static_cast<float>(2 * k - first - last) / 2;
      const Shift shift = outcomes[node + k * stride].estimate.shift;
      sum = {sum.z + offset * (shift.z - own.z), sum.x + offset * (shift.x - own.x)};
      squares += offset * offset * static_cast<float>(step);
    }
    return {sum.z / squares, sum.x / squares};
  }

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Index node = nodes.index(i, j);
    const Shift along = slope(node, nodes.count.x, i, nodes.count.z, nodes.step.z);
    const Shift across = slope(node, 1, j, nodes.count.x, nodes.step.x);
    const float radius = std::max(beams.apex + static_cast<float>(nodes.centre(i, j).z), 1.0F);
    const float aspect = beams.radians > 0 ? 1 / (radius * beams.radians) : beams.aspect;
    outcomes[node].axial_strain = along.z;
    // Tissue that moves outward between two beams of a sector is stretched.
    outcomes[node].lateral_strain = across.x + (beams.radians > 0 ? outcomes[node].estimate.shift.z / radius : 0);
    outcomes[node].shear_strain = (across.z * aspect + along.x / aspect) / 2;
  }
};

}  // namespace biokern::strain
