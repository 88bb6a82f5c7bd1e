#include "gel/compare/measure.hpp"

#include "core/parallel.hpp"
#include "core/quantile.hpp"
#include "gel/backends.hpp"
#include "ops/resample.hpp"

namespace biokern::gel {
namespace {

/// Where a spot's centre lands, and its steps of one sigma along each axis.
struct Frame {
  Frame(const Spot& spot, const Warp& warp) : centre(warp({spot.x, spot.y})) {
    const Point right = warp({spot.x + spot.sigma_x, spot.y});
    const Point below = warp({spot.x, spot.y + spot.sigma_y});
    across = {right.x - centre.x, right.y - centre.y};
    down = {below.x - centre.x, below.y - centre.y};
  }

  [[nodiscard]] Point at(double u, double v) const {
    return {centre.x + u * across.x + v * down.x, centre.y + u * across.y + v * down.y};
  }

  Point centre;
  Point across;
  Point down;
};

/// How a spot and its surroundings on an original compare with the fused image.
struct Likeness {
  /// From 0 to 1, with a tilted background taken from both.
  double correlation = 0;
  /// The same once the original may also shift, and that shift in the spot's sigmas.
  double shifted_correlation = 0;
  Point shift;
};

Likeness likeness_of(const Original& original, const Image<float>& fused, const Spot& spot) {
  constexpr int kReach = 4;
  constexpr int kSide = 2 * kReach + 3;
  constexpr double kStep = 0.6;
  const Frame frame(spot, original.warp);
  std::array<float, kSide * kSide> patch{};
  for (int i = 0; i < kSide * kSide; ++i) {
    const auto [row, column] = std::div(i, kSide);
    patch[i] = ops::sample_at(fused, {spot.x + (column - kReach - 1) * kStep * spot.sigma_x,
                                      spot.y + (row - kReach - 1) * kStep * spot.sigma_y}) /
               spot.height;
  }
  // The original as a plane, plus the patch, plus its two slopes.
  NormalEquations<6> equations;
  const auto ground = static_cast<float>(spot.background / spot.height);
  const auto height = static_cast<float>(original.scan.range * spot.height);
  float squares = 0;
  for (int v = -kReach; v <= kReach; ++v) {
    for (int u = -kReach; u <= kReach; ++u) {
      const float* own = &patch[(v + kReach + 1) * kSide + u + kReach + 1];
      const float value =
          (ops::sample_at(original.values, frame.at(u * kStep, v * kStep)) - original.scan.level) / height - ground;
      const float across = (own[1] - own[-1]) / 2;
      const float down = (own[kSide] - own[-kSide]) / 2;
      if (u * u + v * v > kReach * kReach + 1 || std::isnan(value + across + down)) continue;
      equations.add({1, static_cast<float>(u), static_cast<float>(v), own[0] - ground, across, down}, value);
      squares += value * value;
    }
  }
  const std::array<float, 8> fit = equations.solve();
  // The last row now has the original's parts along the orthonormal forms of the six.
  const auto explained = [&](int first, int end) {
    float sum = 0;
    for (int k = first; k < end; ++k) sum += equations.at(6, k) * equations.at(6, k);
    return sum;
  };
  const float rest = squares - explained(0, 3);
  if (!(rest > 0 && fit[3] > 0 && equations.at(6, 3) > 0)) return {};
  return {std::sqrt(explained(3, 4) / rest),
          std::sqrt(explained(3, 6) / rest),
          {-kStep * fit[4] / fit[3], -kStep * fit[5] / fit[3]}};
}

}  // namespace

std::vector<double> measure(Context& context, const Original& original, const std::vector<Spot>& spots) {
  const Scan& scan = original.scan;
  std::vector<Model> models;
  for (const Spot& spot : spots) {
    const Frame frame(spot, original.warp);
    const auto height = static_cast<float>(scan.range * spot.height / spot.flat_share);
    // The two axes change places on a gel that was scanned on its side.
    models.push_back({static_cast<float>(frame.centre.x), static_cast<float>(frame.centre.y),
                      static_cast<float>(std::hypot(frame.across.x, frame.down.x)),
                      static_cast<float>(std::hypot(frame.across.y, frame.down.y)), height,
                      spot.flat_share < 1 ? static_cast<float>(height * spot.flat_share) : INFINITY,
                      static_cast<float>(scan.level + scan.range * spot.background)});
  }
  const Neighbours neighbours(models);
  const std::vector<Model> fitted = fit_heights(context, original.values, models);
  std::vector<double> volumes;
  for (std::size_t i = 0; i < fitted.size(); ++i) {
    const Model& model = fitted[i];
    // The tails of real spots are not quite Gaussian, so a spot cannot be measured far below those of its neighbours.
    double tails = 0;
    for (const int k : neighbours.of(i)) {
      const Model& other = fitted[k];
      const Model spread{other.x, other.y, std::hypot(other.sigma_x, model.sigma_x),
                         std::hypot(other.sigma_y, model.sigma_y)};
      tails += std::max(0.0, other.volume()) * model.overlap(other) * 2 * model.sigma_x * model.sigma_y /
               (spread.sigma_x * spread.sigma_y);
    }
    const double standard_error = 2 * std::sqrt(M_PI * model.sigma_x * model.sigma_y) * scan.noise;
    volumes.push_back(std::max(model.volume(), std::hypot(3 * standard_error, 0.3 * tails)));
  }
  return volumes;
}

void check_matches(Context& context, const Original& original, const Comparison& comparison, Part& part) {
  const std::vector<Spot>& spots = comparison.detection.spots;
  if (spots.empty()) return;
  std::vector<Likeness> likenesses(spots.size());
  parallel_for(context, std::ssize(spots), 64, [&](Range some) {
    for (Index i = some.begin; i < some.end; ++i) likenesses[i] = likeness_of(original, comparison.fused, spots[i]);
  });
  std::vector<double> heights(spots.size());
  std::ranges::transform(spots, heights.begin(), &Spot::height);
  const double strong = std::max<double>(quantile(heights, 0.5), 5 * original.scan.noise / original.scan.range);

  // The strong spots vote, in cells that hold two of them on average.
  const Shape shape = comparison.fused.shape();
  const double cell = std::sqrt(4.0 * static_cast<double>(shape.size()) / static_cast<double>(spots.size()));
  Image<int> votes({static_cast<Index>(shape.x / cell) + 3, static_cast<Index>(shape.y / cell) + 3});
  const auto cell_of = [&](const Spot& spot) {
    return std::pair(static_cast<Index>(spot.x / cell) + 1, static_cast<Index>(spot.y / cell) + 1);
  };
  std::vector<double> distances;
  for (std::size_t i = 0; i < spots.size(); ++i) {
    if (spots[i].height < strong) continue;
    const auto [x, y] = cell_of(spots[i]);
    const auto [correlation, shifted_correlation, shift] = likenesses[i];
    for (int k = 0; k < 9; ++k)
      votes(x + k % 3 - 1, y + k / 3 - 1) += correlation > 0.6 && std::hypot(shift.x, shift.y) < 0.8 ? 1 : -1;
    if (shifted_correlation > 0.5)
      distances.push_back(std::hypot(shift.x * spots[i].sigma_x, shift.y * spots[i].sigma_y));
  }
  if (!distances.empty()) part.residual = quantile(distances, 0.5);
  for (std::size_t i = 0; i < spots.size(); ++i) {
    const auto [x, y] = cell_of(spots[i]);
    const auto [correlation, shifted_correlation, shift] = likenesses[i];
    const bool astray = shifted_correlation > 0.8 && correlation < 0.7 && std::hypot(shift.x, shift.y) > 1;
    part.matched.push_back(!astray && votes(x, y) > -2);
  }
}

}  // namespace biokern::gel
