#include "gel/decisions.hpp"

#include <numbers>

namespace biokern::gel {
namespace {

template <class T>
T quantile(std::vector<T> values, double share) {
  const auto place = values.begin() + static_cast<Index>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

/// The sum of squares of a symmetric kernel after the difference (`outer`, `centre`, `outer` * `sign`).
double energy(const std::vector<float>& taps, double outer, double centre, double sign) {
  const auto tap = [&](Index i) -> double { return std::abs(i) < std::ssize(taps) ? taps[std::abs(i)] : 0; };
  double sum = 0;
  for (Index i = -std::ssize(taps); i <= std::ssize(taps); ++i)
    sum += std::pow(outer * (tap(i - 1) + sign * tap(i + 1)) + centre * tap(i), 2);
  return sum;
}

/// Whether any of `sorted`, which is in raster order, lies within `reach` rows and satisfies `is_near(dx, dy)`.
template <class Item, class Near>
bool any_near(Shape shape, const std::vector<Item>& sorted, Index pixel, Index reach, const Near& is_near) {
  const Index x = pixel % shape.x;
  const Index y = pixel / shape.x;
  auto other = std::ranges::lower_bound(sorted, (y - reach) * shape.x, {}, &Item::pixel);
  for (Index row = y - reach; row <= y + reach; ++row) {
    for (; other != sorted.end() && other->pixel < (row + 1) * shape.x; ++other) {
      if (is_near(other->pixel - row * shape.x - x, row - y)) return true;
    }
  }
  return false;
}

}  // namespace

Calibration calibrate(const Plan& plan, Quantiser quantiser, const std::vector<Probe>& probes) {
  const auto column = [&](Level Probe::* member) {
    std::vector<Level> levels(probes.size());
    std::ranges::transform(probes, levels.begin(), member);
    return levels;
  };
  const std::vector<Level> nearby = column(&Probe::nearby);
  Calibration calibration{.top = std::ranges::max(nearby),
                          .quantum = std::max(1.F, plan.is_whole ? std::abs(quantiser.gain) : 0)};
  calibration.roughness = std::max(1.5 * quantile(column(&Probe::roughness), 0.5), calibration.quantum / 2);
  const Level barest = quantile(nearby, 0.25);
  std::vector<Level> bare_top_hat;
  for (const Probe& probe : probes) {
    calibration.bare.push_back(probe.nearby <= barest);
    if (calibration.bare.back()) bare_top_hat.push_back(probe.top_hat);
  }
  calibration.floor = find_floor(plan, bare_top_hat);
  return calibration;
}

double scale_sigma(const Plan& plan, int scale) {
  constexpr std::array<double, kScales> kShares{0.4, 0.65, 1};
  return std::max(0.8 * std::pow(1.5, scale), kShares.at(scale) * plan.spot_sigma);
}

double white_noise(const Calibration& calibration, const std::vector<float>& twists, const std::vector<float>& taps) {
  std::vector<float> sizes;
  for (std::size_t i = 0; i < twists.size(); ++i) {
    if (calibration.bare[i]) sizes.push_back(std::abs(twists[i]));
  }
  constexpr double kMedianOfNormal = 0.6745;
  const double rounding = calibration.quantum / std::sqrt(12.0);
  return std::max(quantile(sizes, 0.5) / kMedianOfNormal / energy(taps, 0.5, 0, -1), rounding);
}

double curvature_gain(const std::vector<float>& taps) {
  return std::sqrt(energy(taps, 1, -2, 1) * energy(taps, 0, 1, 1));
}

void add_peaks(Shape shape, const std::vector<Candidate>& peaks, double distance, std::vector<Marker>& markers) {
  const std::vector<Marker> finer = markers;
  const auto is_near = [&](Index dx, Index dy) {
    return static_cast<double>(dx * dx + dy * dy) <= distance * distance;
  };
  for (const Candidate& peak : peaks) {
    if (!any_near(shape, finer, peak.pixel, static_cast<Index>(distance), is_near)) markers.push_back({peak.pixel});
  }
  std::ranges::inplace_merge(markers, markers.begin() + std::ssize(finer), {}, &Marker::pixel);
}

void add_flat_tops(const Plan& plan, Shape shape, const std::vector<Candidate>& level_pixels,
                   std::vector<Marker>& markers) {
  const Index rim = std::llround(1.6 * plan.spot_sigma);
  std::erase_if(markers, [&](const Marker& marker) {
    return any_near(shape, level_pixels, marker.pixel, rim,
                    [&](Index dx, Index /*dy*/) { return std::abs(dx) <= rim; });
  });
  for (const auto& plateau : plateaus_of(shape, level_pixels)) {
    const double radius = std::sqrt(static_cast<double>(plateau.size()) / std::numbers::pi) + 0.6 * plan.spot_sigma;
    markers.push_back({plateau.front().pixel, static_cast<float>(radius), true});
  }
}

}  // namespace biokern::gel
