// Coarse to fine: a search for the overall placement, then block matches that an ever softer spline follows.
#include <Eigen/Core>
#include <numbers>

#include "core/parallel.hpp"
#include "gel/compare/spline.hpp"
#include "ops/resample.hpp"
#include "ops/scale_space.hpp"

namespace biokern::gel {
namespace {

/// A gel's spot pattern, binned by `factor`: band-passed, and compressed so that faint spots count too.
struct Pattern {
  Pattern(ImageView<const float> image, Index binning) : factor(static_cast<double>(binning)) {
    values = ops::blurred(ops::binned(image, binning), 1);
    const Image<float> ground = ops::blurred(values, 4);
    std::ranges::transform(values, ground, values.begin(),
                           [](float a, float b) { return std::copysign(std::sqrt(std::abs(a - b)), a - b); });
  }

  [[nodiscard]] Point to_image(double x, double y) const {
    return {(x + 0.5) * factor - 0.5, (y + 0.5) * factor - 0.5};
  }

  /// `other` seen through `map` on this pattern's grid, and `margin` beyond it; 0 where it has no pixels.
  template <class Map>
  [[nodiscard]] Image<float> view_of(const Pattern& other, const Map& map, Index margin) const {
    Image<float> seen({values.shape().x + 2 * margin, values.shape().y + 2 * margin});
    for (Index y = 0; y < seen.shape().y; ++y) {
      for (Index x = 0; x < seen.shape().x; ++x) {
        const Point place = map(to_image(static_cast<double>(x - margin), static_cast<double>(y - margin)));
        const float value =
            ops::sample_at(other.values, {(place.x + 0.5) / other.factor - 0.5, (place.y + 0.5) / other.factor - 0.5});
        seen(x, y) = std::isnan(value) ? 0 : value;
      }
    }
    return seen;
  }

  double factor;
  Image<float> values;
};

/// Of `a` with the equal part of `b` from (left, top).
double correlation(ImageView<const float> a, const Image<float>& b, Index left, Index top) {
  double both = 0;
  double first = 0;
  double second = 0;
  for (Index y = 0; y < a.shape.y; ++y) {
    const Eigen::Map<const Eigen::VectorXf> p(a.row(y), a.shape.x);
    const Eigen::Map<const Eigen::VectorXf> q(&b(left, top + y), a.shape.x);
    both += p.dot(q);
    first += p.squaredNorm();
    second += q.squaredNorm();
  }
  return both / std::sqrt(first * second + 1e-60);
}

/// The corners and middle of the reference under the best of a grid of similarity transforms.
std::vector<Match> place_roughly(Context& context, const Pattern& reference, const Pattern& other) {
  const Shape shape = reference.values.shape();
  const Point middle = reference.to_image((shape.x - 1) / 2.0, (shape.y - 1) / 2.0);
  const Point other_middle = other.to_image((other.values.shape().x - 1) / 2.0, (other.values.shape().y - 1) / 2.0);
  // An image of another size is either cropped differently, or scanned at another resolution.
  const double ratio = std::sqrt(other_middle.x * other_middle.y / (middle.x * middle.y));
  constexpr int kSteps = 5;
  const Index reach = std::max(shape.x, shape.y) / 4;
  std::vector<std::pair<double, std::vector<Match>>> results(kSteps * kSteps * (std::abs(ratio - 1) > 0.1 ? 2 : 1),
                                                             {-2, {}});
  parallel_tasks(context, std::ssize(results), [&](Index i, int /*worker*/) {
    const double scale = std::pow(1.065, i % kSteps - 2) * (i < kSteps * kSteps ? 1 : ratio);
    const double angle = static_cast<double>(i / kSteps % kSteps - 2) * 3.5 * std::numbers::pi / 180;
    const auto map = [&](Point p) {
      return Point{other_middle.x + scale * (std::cos(angle) * (p.x - middle.x) - std::sin(angle) * (p.y - middle.y)),
                   other_middle.y + scale * (std::sin(angle) * (p.x - middle.x) + std::cos(angle) * (p.y - middle.y))};
    };
    const Image<float> seen = reference.view_of(other, map, reach);
    for (Index dy = -reach; dy <= reach; dy += 2) {
      for (Index dx = -reach; dx <= reach; dx += 2) {
        const double score = correlation(reference.values, seen, reach + dx, reach + dy);
        if (!(score > results[i].first)) continue;
        results[i] = {score, {}};
        for (const Point p : {Point{}, {2 * middle.x, 0}, {0, 2 * middle.y}, {2 * middle.x, 2 * middle.y}, middle}) {
          results[i].second.push_back({{p, map({p.x + dx * reference.factor, p.y + dy * reference.factor})}});
        }
      }
    }
  });
  return std::ranges::max_element(results, {}, [](const auto& result) { return result.first; })->second;
}

/// Where the blocks of the reference's pattern lie on the other gel, within three binned pixels of `warp`.
std::vector<Match> match_blocks(Context& context, const Pattern& reference, const Pattern& other, Warp& warp) {
  constexpr Index kReach = 3;
  constexpr Index kSide = 2 * kReach + 1;
  const Shape shape = reference.values.shape();
  const Image<float> seen = reference.view_of(other, warp, kReach);
  warp.correlation = correlation(reference.values, seen, kReach, kReach);
  const Index block = std::min({std::max<Index>(16, std::max(shape.x, shape.y) / 64 * 4), shape.x, shape.y});
  const Shape grid{2 * shape.x / block, 2 * shape.y / block};
  std::vector<Match> matches(grid.size(), {{}, 0});
  parallel_tasks(context, grid.size(), [&](Index i, int /*worker*/) {
    const Index left = i % grid.x * (shape.x - block) / (grid.x - 1);
    const Index top = i / grid.x * (shape.y - block) / (grid.y - 1);
    const auto own = reference.values.view().crop({{left, left + block}, {top, top + block}});
    std::array<double, kSide * kSide> scores{};
    for (Index k = 0; k < kSide * kSide; ++k) scores[k] = correlation(own, seen, left + k % kSide, top + k / kSide);
    const double* best = std::ranges::max_element(scores);
    const auto [row, column] = std::div(best - scores.data(), kSide);
    if (*best < 0.4 || column == 0 || row == 0 || column == kSide - 1 || row == kSide - 1) return;
    // Streaks fix a block in one direction only, and give a flat peak in the other.
    const double bend_x = 2 * *best - best[-1] - best[1];
    const double bend_y = 2 * *best - best[-kSide] - best[kSide];
    const Point centre{left + (block - 1) / 2.0, top + (block - 1) / 2.0};
    const Point found =
        reference.to_image(centre.x + column - kReach + (best[1] - best[-1]) / (2 * bend_x + 1e-9),
                           centre.y + row - kReach + (best[kSide] - best[-kSide]) / (2 * bend_y + 1e-9));
    matches[i] = {{reference.to_image(centre.x, centre.y), warp(found)},
                  std::pow(*best, 4) * std::min(1.0, 10 * std::min(bend_x, bend_y))};
  });
  std::erase_if(matches, [](const Match& match) { return match.weight == 0; });
  return matches;
}

}  // namespace

Warp align(Context& context, ImageView<const float> reference, ImageView<const float> other, double spot_sigma,
           const std::vector<Landmark>& landmarks) {
  constexpr Index kLeastSide = 16;
  const Shape shape = reference.shape;
  const Index shortest = std::min({shape.x, shape.y, other.shape.x, other.shape.y});
  if (shortest < kLeastSide) return {.correlation = 0};
  Index factor = std::clamp<Index>(std::max(shape.x, shape.y) / 60, 1, shortest / kLeastSide);
  const Index finest = std::clamp<Index>(std::llround(spot_sigma / 2), 1, factor);
  std::vector<Match> anchors;
  anchors.reserve(landmarks.size());
  for (const Landmark& landmark : landmarks) anchors.push_back({landmark, 3});
  Warp warp =
      fit_warp(shape, 2, anchors.size() >= 3 ? anchors : place_roughly(context, {reference, factor}, {other, factor}),
               10, INFINITY);
  for (;; factor = std::max(finest, factor / 2)) {
    const Pattern fixed(reference, factor);
    const Pattern moving(other, factor);
    const int cells = std::clamp<int>(std::max(shape.x, shape.y) / factor / 24, 2, 12);
    for (const double stiffness : {3.0, 0.3, 0.03}) {
      std::vector<Match> matches = match_blocks(context, fixed, moving, warp);
      if (matches.size() < 6) break;
      matches.insert(matches.end(), anchors.begin(), anchors.end());
      const double before = warp.correlation;
      warp = fit_warp(shape, cells, matches, stiffness, 0.7 * fixed.factor);
      warp.correlation = before;
    }
    warp.chance = 0.15 + 30 / std::sqrt(fixed.values.size());
    if (factor == finest) return warp;
  }
}

}  // namespace biokern::gel
