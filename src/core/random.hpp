// Seeded random numbers that are the same with every standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace biokern {

class Random {
 public:
  /// Each `stream` of a seed is an independent sequence, for work that is split across threads.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : engine_(seed + stream * 0x9e3779b97f4a7c15) {}

  /// In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  /// In [0, count).
  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(count));
  }
  double normal(double mean = 0, double sigma = 1) {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return mean + sigma * radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace biokern
