// Statistics of the axial strain over regions, and between them.
#include <cmath>
#include <numbers>

#include "biokern/strain.hpp"
#include "core/fail.hpp"

namespace biokern::strain {
namespace {

/// In nodes, among those that lie in `region`.
Point centre_of(const Result& result, const Box& region) {
  const auto middle = [](const std::vector<Index>& places, Range range) {
    const auto rank = [&](Index place) { return std::ranges::lower_bound(places, place) - places.begin(); };
    return static_cast<double>(rank(range.begin) + rank(range.end) - 1) / 2;
  };
  return {middle(result.lines, region.x), middle(result.samples, region.y)};
}

/// Of a place on the grid of nodes.
Point position_of(const Result& result, Point node) {
  const auto along = [](const std::vector<Index>& places, double i) {
    const auto step = static_cast<double>(places.size() > 1 ? places[1] - places[0] : 0);
    return static_cast<double>(places.front()) + i * step;
  };
  return position_mm(result, along(result.lines, node.x), along(result.samples, node.y));
}

double strain_at(const Result& result, Point node) {
  const Shape shape = result.valid.shape();
  const auto x = static_cast<Index>(node.x);
  const auto y = static_cast<Index>(node.y);
  const auto on_row = [&](Index row) {
    return std::lerp(double{result.axial_strain(x, row)},
                     double{result.axial_strain(std::min(x + 1, shape.x - 1), row)}, node.x - static_cast<double>(x));
  };
  return std::lerp(on_row(y), on_row(std::min(y + 1, shape.y - 1)), node.y - static_cast<double>(y));
}

/// Around the place where one step from `from` to `to` fits the strain best.
double edge_width_mm(const Result& result, std::array<Point, 2> ends, double from, double to) {
  constexpr int kSteps = 1000;
  const auto node_at = [&](int step) {
    return Point{std::lerp(ends[0].x, ends[1].x, 1.0 * step / kSteps),
                 std::lerp(ends[0].y, ends[1].y, 1.0 * step / kSteps)};
  };
  const auto share = [&](int step) { return (strain_at(result, node_at(step)) - from) / (to - from); };
  int edge = 0;
  double least = 0;
  double sum = 0;
  for (int step = 0; step <= kSteps; ++step) {
    sum += share(step) - 0.5;
    if (sum >= least) continue;
    least = sum;
    edge = step;
  }
  int first = edge;
  int last = edge;
  while (first >= 0 && !(share(first) <= 0.1)) --first;
  while (last <= kSteps && !(share(last) >= 0.9)) ++last;
  if (first < 0 || last > kSteps) return NAN;
  const Point a = position_of(result, node_at(first));
  const Point b = position_of(result, node_at(last));
  return std::hypot(b.x - a.x, b.y - a.y);
}

}  // namespace

RegionStatistics measure(const Result& result, const Box& region) {
  RegionStatistics statistics;
  double squares = 0;
  for (Index y = 0; y < result.valid.shape().y; ++y) {
    for (Index x = 0; x < result.valid.shape().x; ++x) {
      if (!region.y.contains(result.samples[y]) || !region.x.contains(result.lines[x]) || result.valid(x, y) == 0)
        continue;
      const double change = result.axial_strain(x, y) - statistics.mean;
      statistics.mean += change / static_cast<double>(++statistics.nodes);
      squares += change * (result.axial_strain(x, y) - statistics.mean);
    }
  }
  if (statistics.nodes < 2) {
    refuse(
        "the region x={},y={} holds {} valid nodes; choose a larger or better tracked one (x is the line, y the "
        "sample)",
        to_string(region.x), to_string(region.y), statistics.nodes);
  }
  statistics.deviation = std::sqrt(squares / static_cast<double>(statistics.nodes));
  statistics.snr = std::abs(statistics.mean) / statistics.deviation;
  return statistics;
}

Contrast compare(const Result& result, const Box& target, const Box& background) {
  const RegionStatistics t = measure(result, target);
  const RegionStatistics b = measure(result, background);
  return {t, b, b.mean / t.mean, std::numbers::sqrt2 * std::abs(t.mean - b.mean) / std::hypot(t.deviation, b.deviation),
          edge_width_mm(result, {centre_of(result, target), centre_of(result, background)}, t.mean, b.mean)};
}

}  // namespace biokern::strain
