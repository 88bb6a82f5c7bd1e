#include "strain/sinc.hpp"

#include <numbers>
#include <vector>

namespace biokern::strain {

std::array<double, kTaps> sinc_weights(double fraction) {
  constexpr double kBeta = 6;
  std::array<double, kTaps> weights{};
  if (fraction == 0) {
    weights[kTapsBefore] = 1;
    return weights;
  }
  double sum = 0;
  for (int k = 0; k < kTaps; ++k) {
    const double t = k - kTapsBefore - fraction;
    const double edge = 2 * t / kTaps;
    weights[k] = std::sin(std::numbers::pi * t) / t * std::cyl_bessel_i(0.0, kBeta * std::sqrt(1 - edge * edge));
    sum += weights[k];
  }
  for (double& weight : weights) weight /= sum;
  return weights;
}

namespace {

void store_weights(double fraction, float* target) {
  std::ranges::transform(sinc_weights(fraction), target, [](double weight) { return static_cast<float>(weight); });
}

}  // namespace

const PhaseWeights& phase_weights() {
  static const PhaseWeights table = [] {
    PhaseWeights weights{};
    for (int phase = 0; phase < kPhases; ++phase) store_weights(1.0 * phase / kPhases, weights[phase].data());
    return weights;
  }();
  return table;
}

std::span<const float> warp_weights() {
  static const std::vector<float> table = [] {
    std::vector<float> weights(Index{kWarpSteps} * kTaps);
    for (int i = 0; i < kWarpSteps; ++i) store_weights(1.0 * i / kWarpSteps, &weights[Index{i} * kTaps]);
    return weights;
  }();
  return table;
}

}  // namespace biokern::strain
