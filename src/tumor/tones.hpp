// Which intensities the network's outline holds. They restore detail that is finer than its grid.
#pragma once

#include "tumor/look.hpp"

namespace biokern::tumor {

class Tones {
 public:
  /// All cover the network's grid, and `mask` is the outline of `odds`.
  Tones(const Image<float>& intensities, const Image<Odds>& odds, const Image<std::uint8_t>& mask);

  /// What an intensity adds to a voxel's log odds.
  [[nodiscard]] double at(double intensity) const;

 private:
  static constexpr int kBins = 32;

  [[nodiscard]] double place_of(double intensity) const { return kBins * (intensity - low_) / range_; }

  double low_ = 0;
  double range_ = 1;
  std::array<double, kBins> odds_{};
};

}  // namespace biokern::tumor
