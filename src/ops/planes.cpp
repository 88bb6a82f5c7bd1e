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

}  // namespace biokern::ops
