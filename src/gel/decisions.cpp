#include "gel/decisions.hpp"

#include <numbers>
#include <numeric>

#include "core/quantile.hpp"

namespace biokern::gel {
namespace {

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

std::vector<Level> column_of(const std::vector<Probe>& probes, const std::vector<std::uint32_t>& numbers,
                             Level Probe::* member) {
  std::vector<Level> levels(numbers.size());
  std::ranges::transform(numbers, levels.begin(), [&](std::uint32_t i) { return probes[i].*member; });
  return levels;
}

/// The numbers of the probes that lie on the gel, or of all if none does.
std::vector<std::uint32_t> probes_on_gel(const Plan& plan, std::size_t count) {
  std::vector<std::uint32_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::uint32_t> on_gel = all;
  std::erase_if(on_gel, [&, step = sample_step(plan.shape)](std::uint32_t i) { return !plan.body.contains(i * step); });
  return on_gel.empty() ? all : on_gel;
}

/// Those of `all` that show the gel's noise: every one, unless a background that the scanner clipped hides it.
std::vector<std::uint32_t> noisy_probes(const std::vector<Probe>& probes, std::vector<std::uint32_t> all) {
  if (std::ranges::count(column_of(probes, all, &Probe::level), 0) < std::ssize(all) / 50) return all;
  std::vector<std::uint32_t> clear = all;
  std::erase_if(clear, [&](std::uint32_t i) { return probes[i].ground == 0; });
  if (clear.size() <= all.size() / 20) return all;
  const int roughness = quantile(column_of(probes, clear, &Probe::roughness), 0.5);
  std::erase_if(clear, [&](std::uint32_t i) { return probes[i].ground < roughness; });
  return roughness > 0 && clear.size() > all.size() / 40 ? clear : all;
}

}  // namespace

Calibration calibrate(const Plan& plan, Quantiser quantiser, const std::vector<Probe>& probes) {
  const std::vector<std::uint32_t> on_gel = probes_on_gel(plan, probes.size());
  Calibration calibration{.top = std::ranges::max(column_of(probes, on_gel, &Probe::nearby)),
                          .quantum = std::max(1.F, plan.is_whole ? std::abs(quantiser.gain) : 0),
                          .bare = noisy_probes(probes, on_gel)};
  std::vector<std::uint32_t>& bare = calibration.bare;
  calibration.roughness =
      std::max(1.5 * quantile(column_of(probes, bare, &Probe::roughness), 0.5), calibration.quantum / 2);
  const Level barest = quantile(column_of(probes, bare, &Probe::nearby), 0.25);
  std::erase_if(bare, [&](std::uint32_t i) { return probes[i].nearby > barest; });
  calibration.floor = find_floor(plan, column_of(probes, bare, &Probe::top_hat));
  return calibration;
}

double scale_sigma(const Plan& plan, int scale) {
  constexpr std::array<double, kScales> kShares{0.4, 0.65, 1};
  return std::max(0.8 * std::pow(1.5, scale), kShares.at(scale) * plan.spot_sigma);
}

double white_noise(const Calibration& calibration, const std::vector<float>& twists, const std::vector<float>& taps) {
  constexpr double kMedianOfNormal = 0.6745;
  const double rounding = calibration.quantum / std::sqrt(12.0);
  return std::max(quantile(twists, 0.5) / kMedianOfNormal / energy(taps, 0.5, 0, -1), rounding);
}

double curvature_gain(const std::vector<float>& taps) {
  return std::sqrt(energy(taps, 1, -2, 1) * energy(taps, 0, 1, 1));
}

void add_peaks(Shape shape, const std::vector<Candidate>& peaks, double distance, std::vector<Marker>& markers) {
  const auto place_of = [width = static_cast<std::uint32_t>(shape.x)](std::uint32_t pixel) {
    const std::uint32_t row = pixel / width;
    return Point{1.0 * (pixel % width), 1.0 * row};
  };
  std::vector<Point> finer(markers.size());
  std::ranges::transform(markers, finer.begin(), place_of, &Marker::pixel);
  // The finer markers within `distance` rows of the peak.
  auto first = finer.begin();
  auto last = first;
  for (const Candidate& peak : peaks) {
    const auto [x, y] = place_of(peak.pixel);
    while (first != finer.end() && first->y < y - distance) ++first;
    while (last != finer.end() && last->y <= y + distance) ++last;
    const auto is_near = [=](Point p) { return (p.x - x) * (p.x - x) + (p.y - y) * (p.y - y) <= distance * distance; };
    if (std::count_if(first, last, is_near) == 0) markers.push_back({peak.pixel});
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
