// A spot as a Gaussian on a tilted plane, its neighbours, and small least-squares systems; for the host and the GPU.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "biokern/core/geometry.hpp"
#include "core/portable.hpp"

namespace biokern::gel {

/// exp(x) for x from -80 to 80, good to 1e-5. The host's own and the GPU's round differently, and neither vectorises.
BIOKERN_HOST_DEVICE float exponential(float x) {
  constexpr float kRounder = 12582912;  // Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
  const float power = x * 1.442695F + kRounder;
  const float r = x - (power - kRounder) * 0.6931472F;
  const float series = 1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120)))));
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(series) + (std::bit_cast<std::uint32_t>(power) << 23));
}

/// `value` or 0, by a mask: the compiler will not vectorise a choice that spares it floating-point work.
BIOKERN_HOST_DEVICE float kept_if(bool keep, float value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & (keep ? ~0U : 0));
}

/// exp(-u² / 2); 0 beyond four sigmas.
BIOKERN_HOST_DEVICE float bell_at(float u) { return kept_if(u * u < 16, exponential(-0.5F * u * u)); }

struct Model {
  float x = 0;
  float y = 0;
  float sigma_x = 1;
  float sigma_y = 1;
  /// Of the whole Gaussian, which `cap` may cut off.
  float height = 0;
  float cap = INFINITY;
  /// The background at the centre. Its slopes are fitted afresh in each step.
  float ground = 0;
  /// The last step changed next to nothing.
  bool settled = false;

  /// How much of `other` lies under this spot, from 1 at the same place down to 0.
  [[nodiscard]] BIOKERN_HOST_DEVICE float overlap(const Model& other) const {
    return bell_at((other.x - x) / std::sqrt(sigma_x * sigma_x + other.sigma_x * other.sigma_x)) *
           bell_at((other.y - y) / std::sqrt(sigma_y * sigma_y + other.sigma_y * other.sigma_y));
  }
  /// The share of the height at which the top is flat; 1 if it is not.
  [[nodiscard]] BIOKERN_HOST_DEVICE float flat_share() const { return height > cap ? cap / height : 1; }
  [[nodiscard]] double volume() const {
    return 2 * M_PI * sigma_x * sigma_y * height * flat_share() * (1 - std::log(flat_share()));
  }
};

inline constexpr int kMostNeighbours = 12;

/// For each spot, those that may reach into its window, nearest first.
struct Neighbours {
  explicit Neighbours(const std::vector<Model>& models);

  [[nodiscard]] std::span<const int> of(std::size_t spot) const {
    return std::span(lists).subspan(lists[spot], lists[spot + 1] - lists[spot]);
  }

  /// Where each spot's list begins in this array, and where the last ends; then the lists.
  std::vector<int> lists;
};

/// A least-squares system of up to eight unknowns.
template <int Count>
struct NormalEquations {
  /// The lower triangle by rows, and then the right-hand side.
  std::array<float, Count*(Count + 3) / 2> sums{};

  BIOKERN_HOST_DEVICE float& at(int row, int column) { return sums[row * (row + 1) / 2 + column]; }

  BIOKERN_HOST_DEVICE void add(const std::array<float, 8>& slopes, float residual) {
    BIOKERN_UNROLL
    for (int row = 0; row <= Count; ++row) {
      BIOKERN_UNROLL
      for (int column = 0; column < Count; ++column) {
        if (column <= row) at(row, column) += (row < Count ? slopes[row % 8] : residual) * slopes[column];
      }
    }
  }

  /// Pulls one unknown towards a step of `wanted`.
  BIOKERN_HOST_DEVICE void pull(int unknown, float weight, float wanted) {
    at(unknown, unknown) += weight;
    at(Count, unknown) += weight * wanted;
  }

  /// By Cholesky's method, slightly damped. The right-hand side is carried through as a last row.
  BIOKERN_HOST_DEVICE std::array<float, 8> solve() {
    BIOKERN_UNROLL
    for (int column = 0; column < Count; ++column) {
      at(column, column) *= 1.002F;
      BIOKERN_UNROLL
      for (int row = column; row <= Count; ++row) {
        for (int k = 0; k < column; ++k) at(row, column) -= at(row, k) * at(column, k);
        at(row, column) =
            row == column ? std::sqrt(std::max(at(row, column), 1e-6F)) : at(row, column) / at(column, column);
      }
    }
    std::array<float, 8> step{};
    BIOKERN_UNROLL
    for (int row = Count - 1; row >= 0; --row) {
      float rest = at(Count, row);
      for (int k = row + 1; k < Count; ++k) rest -= at(k, row) * step[k];
      step[row] = rest / at(row, row);
    }
    return step;
  }
};

}  // namespace biokern::gel
