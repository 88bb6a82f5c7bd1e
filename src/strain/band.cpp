#include "strain/band.hpp"

#include <numbers>

namespace biokern::strain {
namespace {

/// From `from` to `to` times the carrier.
Band between(double period, double from, double to) {
  constexpr int kLongestReach = Band::kLongestReach;
  // Back ends differ in the last digits of a period, and must not in their filters.
  period = std::round(std::min(period, kLongestReach / 2.0) * 8) / 8;
  Band band{static_cast<int>(2 * period)};
  for (const auto& [cycles, sign] : {std::pair(std::min(to / period, 0.5), 1), {std::min(from / period, 0.5), -1}}) {
    std::array<double, kLongestReach + 1> low{};
    double sum = 0;
    for (int k = 0; k <= band.reach; ++k) {
      const double angle = 2 * std::numbers::pi * cycles * k;
      low[k] = (k == 0 ? 1 : std::sin(angle) / angle) * (1 + std::cos(std::numbers::pi * k / (band.reach + 1)));
      sum += k == 0 ? low[k] : 2 * low[k];
    }
    for (int k = 0; k <= band.reach; ++k) band.taps[k] += static_cast<float>(sign * low[k] / sum);
  }
  return band;
}

}  // namespace

Band Band::around(double period) { return between(period, 0.35, 2); }
Band Band::above(double period) { return between(period, 2, INFINITY); }

}  // namespace biokern::strain
