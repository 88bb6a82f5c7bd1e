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

std::vector<float> wide_taps(double sigma) {
  std::vector<float> taps(static_cast<std::size_t>(std::ceil(3.5 * sigma)) + 1);
  double sum = -1;
  for (std::size_t i = 0; i < taps.size(); ++i)
    sum += 2 * (taps[i] = static_cast<float>(std::exp(-0.5 * std::pow(i / sigma, 2))));
  for (float& tap : taps) tap = static_cast<float>(tap / sum);
  return taps;
}

}  // namespace biokern::ops
