#include "ops/gaussian.hpp"

#include "ops/planes.hpp"

namespace biokern::ops {

Taps gaussian_taps(double sigma) {
  const auto bell = [&](int offset) { return std::exp(-0.5 * offset * offset / (sigma * sigma)); };
  const double sum = 1 + 2 * (bell(1) + bell(2) + bell(3) + bell(4));
  Taps taps{};
  int centre = 65536;
  for (int i = 1; i < 5; ++i) {
    taps.at(i) = static_cast<Level>(std::lround(65536 * bell(i) / sum));
    centre -= 2 * taps.at(i);
  }
  taps[0] = static_cast<Level>(centre);
  return taps;
}

std::vector<float> bell(double sigma, Index radius) {
  const auto height = [&](Index k) {
    return k == 0 ? 1 : std::exp(-0.5 * static_cast<double>(k * k) / (sigma * sigma));
  };
  double sum = 0;
  for (Index k = -radius; k <= radius; ++k) sum += height(k);
  std::vector<float> weights(radius + 1);
  for (Index k = 0; k <= radius; ++k) weights[k] = static_cast<float>(height(k) / sum);
  return weights;
}

std::vector<float> wide_taps(double sigma) { return bell(sigma, static_cast<Index>(std::ceil(3.5 * sigma))); }

}  // namespace biokern::ops
