// Finding whole lags: envelopes for the coarse search, matching costs, and their regularisation.
//
// Each step is a function of one (row, column) that every back end runs over a grid.
#pragma once

#include "strain/peak.hpp"

namespace biokern::strain {

/// The RMS amplitude under a triangle around every `factor`-th sample.
struct Envelope {
  Plane rf;
  int factor;
  float* envelope;

  BIOKERN_HOST_DEVICE void operator()(int row, int x) const {
    const int reach = factor + factor / 2;
    float sum = 0;
    for (int k = -reach; k <= reach; ++k) {
      const float sample = *rf.at(row * factor + k, x);
      sum += static_cast<float>(reach + 1 - std::abs(k)) * sample * sample;
    }
    envelope[Index{row} * rf.size.x + x] = std::sqrt(sum);
  }
};

/// Speckle without gain or mean: the envelope against its average along the line.
///
/// The values are whole and at most 63, so that float sums of their products are exact in any order.
struct Speckle {
  static constexpr int kReach = 10;
  const float* envelope;
  Plane speckle;

  BIOKERN_HOST_DEVICE void operator()(int row, int column) const {
    const int z = row - speckle.border.z;
    const int x = column - speckle.border.x;
    float value = 0;
    if (speckle.holds(z, x)) {
      const int first = std::max(z - kReach, 0);
      const int end = std::min(z + kReach + 1, speckle.size.z);
      // Padding stays out of the mean, or its edge, which never moves, would look like tissue.
      float mean = 0;
      int echoes = 0;
      for (int k = first; k < end; ++k) {
        mean += envelope[Index{k} * speckle.size.x + x];
        echoes += envelope[Index{k} * speckle.size.x + x] > 0 ? 1 : 0;
      }
      mean /= static_cast<float>(std::max(echoes, 1));
      const float own = envelope[Index{z} * speckle.size.x + x];
      if (own > 0) value = std::floor(63 * (own - mean) / (own + mean) + 0.5F);
    }
    *speckle.at(z, x) = value;
  }
};

/// The first half of `Norms` at whole positions: squares summed across a window's lines.
struct RowEnergy {
  Plane b;
  Norms norms;
  int lines;
  float* sums;

  BIOKERN_HOST_DEVICE void operator()(int row, int column) const {
    const float* samples = b.at(norms.first.z + row, norms.first.x + column);
    float sum = 0;
    for (int k = 0; k < lines; ++k) sum += samples[k] * samples[k];
    sums[Index{row} * norms.size.x + column] = sum;
  }
};

/// The second half: those sums added along a window's samples.
struct WindowNorm {
  const float* sums;
  int samples;
  Norms norms;

  BIOKERN_HOST_DEVICE void operator()(int row, int column) const {
    float sum = 0;
    for (int k = 0; k < samples; ++k) sum += sums[Index{row + k} * norms.size.x + column];
    norms.data[Index{row} * norms.size.x + column] = inverse_norm(sum);
  }
};

using Cost = std::int16_t;
/// The cost of no correlation at all.
inline constexpr int kCostUnit = 256;
/// More than any path costs, while four of them still add up within a Cost.
inline constexpr Cost kBarred = 4096;

/// A cost for each node and lag. Every row of lags ends with a barred one, which parts it from the next.
struct Costs {
  Cost* data;
  Nodes nodes;
  Cell reach;
  /// What neighbouring nodes pay for each lag between them, and at most.
  int penalty;
  int jump;

  [[nodiscard]] BIOKERN_HOST_DEVICE int rows() const { return 2 * reach.z + 1; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int width() const { return 2 * reach.x + 2; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int labels() const { return rows() * width(); }
  [[nodiscard]] BIOKERN_HOST_DEVICE Cell lag(int label) const {
    return {label / width() - reach.z, label % width() - reach.x};
  }

  /// The cheapest way to reach `label` from the path costs of the node before, less the `least` of those.
  [[nodiscard]] BIOKERN_HOST_DEVICE int arrival(const Cost* before, int least, int label) const {
    int best = least + jump;
    for (int dz = -2; dz <= 2; ++dz) {
      for (int dx = -1; dx <= 1; ++dx) {
        const int from = label + dz * width() + dx;
        if (from >= 0 && from < labels()) best = std::min(best, before[from] + penalty * (std::abs(dz) + std::abs(dx)));
      }
    }
    return best - least;
  }
};

/// One row of a node's costs, 1 - rho. Rows of this step are nodes.
struct MatchingCost {
  Match match;
  Costs costs;

  BIOKERN_HOST_DEVICE void operator()(int node, int row) const {
    const int i = node / match.nodes.count.x;
    const int j = node % match.nodes.count.x;
    const float a_norm = match.a_norm(i, j);
    Cost* target = costs.data + Index{node} * costs.labels() + Index{row} * costs.width();
    for (int x = -costs.reach.x; x <= costs.reach.x; ++x) {
      const float rho = std::max(-1.0F, std::min(match.rho(i, j, {row - costs.reach.z, x}, a_norm), 1.0F));
      *target++ = static_cast<Cost>((1 - rho) * kCostUnit);
    }
    *target = kBarred;
  }
};

BIOKERN_HOST_DEVICE Estimate whole_estimate(const Match& match, int i, int j, Cell lag, Cell reach) {
  return {.shift = {static_cast<float>(lag.z), static_cast<float>(lag.x)},
          .has_echo = match.a_norm(i, j) > 0,
          .at_axial_limit = reach.z > 0 && std::abs(lag.z) == reach.z,
          .at_lateral_limit = reach.x > 0 && std::abs(lag.x) == reach.x};
}

/// The paper's search: each node's own best lag; no lag among equals, else the first.
struct BestLag {
  Match match;
  Cell reach;
  Estimate* estimates;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    Cell best;
    if (reach.z > 0 || reach.x > 0) {
      float highest = match.rho(i, j, best, 1);
      for (int z = -reach.z; z <= reach.z; ++z) {
        for (int x = -reach.x; x <= reach.x; ++x) {
          const float rho = match.rho(i, j, {z, x}, 1);
          if (rho <= highest) continue;
          highest = rho;
          best = {z, x};
        }
      }
    }
    estimates[match.nodes.index(i, j)] = whole_estimate(match, i, j, best, reach);
  }
};

/// Turns the labels that won the regularised search into estimates.
struct ChosenLag {
  Match match;
  Costs costs;
  const int* labels;
  Estimate* estimates;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    const Index node = match.nodes.index(i, j);
    estimates[node] = whole_estimate(match, i, j, costs.lag(labels[node]), costs.reach);
  }
};

/// Refines the coarse lags by parabolas, and scales them to the frame's samples.
struct CoarsePeak {
  Match match;
  int factor;
  Estimate* estimates;

  BIOKERN_HOST_DEVICE void operator()(int i, int j) const {
    Estimate& e = estimates[match.nodes.index(i, j)];
    const Cell lag = whole_lag(e);
    const float a_norm = match.a_norm(i, j);
    const auto rho = [&](int z, int x) { return match.rho(i, j, {lag.z + z, lag.x + x}, a_norm); };
    e.rho = rho(0, 0);
    if (!e.at_axial_limit && match.cross.reach.z > 0) {
      e.shift.z += static_cast<float>(parabola_peak(rho(-1, 0), e.rho, rho(1, 0)));
    }
    if (!e.at_lateral_limit && match.cross.reach.x > 0) {
      e.shift.x += static_cast<float>(parabola_peak(rho(0, -1), e.rho, rho(0, 1)));
    }
    e.shift.z *= static_cast<float>(factor);
  }
};

}  // namespace biokern::strain
