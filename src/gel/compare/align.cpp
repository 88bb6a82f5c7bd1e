// Coarse to fine: a search for the overall placement, block matches that an ever softer spline follows, and then
// slopes.
#include "gel/compare/align.hpp"

#include <numbers>

#include "core/parallel.hpp"

namespace biokern::gel {
namespace {

Point middle_of(const Pattern& pattern) {
  return pattern.to_image((pattern.values.shape().x - 1) / 2.0, (pattern.values.shape().y - 1) / 2.0);
}

/// The similarity transform of this scale and angle that has the best shift, with its correlation.
Warp best_shift(Context& context, const Pattern& reference, const Pattern& other, double scale, double angle) {
  const Point middle = middle_of(reference);
  const Point target = middle_of(other);
  const auto shifted = [&](Index dx, Index dy) {
    const Shape shape{reference.values.shape().x * reference.factor, reference.values.shape().y * reference.factor};
    return affine_warp(shape, [&](Point p) {
      const double x = p.x + static_cast<double>(dx * reference.factor) - middle.x;
      const double y = p.y + static_cast<double>(dy * reference.factor) - middle.y;
      return Point{target.x + scale * (std::cos(angle) * x - std::sin(angle) * y),
                   target.y + scale * (std::sin(angle) * x + std::cos(angle) * y)};
    });
  };
  const Index reach = reference.longer_side() / 8 * 2;
  const Image<float> seen = reference.view_of(context, other, shifted(0, 0), reach);
  std::tuple<double, Index, Index> best{-2, 0, 0};
  for (Index dy = -reach; dy <= reach; dy += 2) {
    for (Index dx = -reach; dx <= reach; dx += 2) {
      const double score = correlation(reference.values, seen, reach + dx, reach + dy);
      if (score > std::get<0>(best)) best = {score, dx, dy};
    }
  }
  Warp warp = shifted(std::get<1>(best), std::get<2>(best));
  warp.correlation = std::get<0>(best);
  return warp;
}

/// The best of a grid of similarity transforms.
Warp place_roughly(Context& context, const Pattern& reference, const Pattern& other) {
  if (Warp plain = best_shift(context, reference, other, 1, 0); plain.correlation > 0.75) return plain;
  // An image of another size is either cropped differently, or scanned at another resolution.
  const double ratio =
      std::sqrt(static_cast<double>(other.values.size()) / static_cast<double>(reference.values.size()));
  constexpr int kSteps = 5;
  std::vector<Warp> warps(kSteps * kSteps * (std::abs(ratio - 1) > 0.1 ? 2 : 1));
  parallel_tasks(context, std::ssize(warps), [&](Index i, int /*worker*/) {
    warps[i] =
        best_shift(context, reference, other, std::pow(1.065, i % kSteps - 2) * (i < kSteps * kSteps ? 1 : ratio),
                   static_cast<double>(i / kSteps % kSteps - 2) * 3.5 * std::numbers::pi / 180);
  });
  return std::ranges::max(warps, {}, &Warp::correlation);
}

/// Where the blocks of the reference's pattern lie on the other gel, within three binned pixels of `warp`.
std::vector<Match> match_blocks(Context& context, const Pattern& reference, const Pattern& other, const Warp& warp) {
  constexpr Index kReach = 3;
  constexpr Index kSide = 2 * kReach + 1;
  const Shape shape = reference.values.shape();
  const Image<float> seen = reference.view_of(context, other, warp, kReach);
  const Index block = std::min({std::max<Index>(16, std::max(shape.x, shape.y) / 64 * 4), shape.x, shape.y});
  const Shape grid{2 * shape.x / block, 2 * shape.y / block};
  std::vector<Match> matches(grid.size(), {{}, {}});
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
    const double weight = std::pow(*best, 4) * std::min(1.0, 10 * std::min(bend_x, bend_y));
    matches[i] = {{reference.to_image(centre.x, centre.y), warp(found)}, {weight, weight}};
  });
  std::erase_if(matches, [](const Match& match) { return match.weight.x == 0; });
  return matches;
}

/// Between two warps, in the middles of the cells of the `second`.
double greatest_gap(Shape shape, const Warp& first, const Warp& second) {
  double gap = 0;
  for (int row = 0; (row + 0.5) * second.spacing < static_cast<double>(shape.y); ++row) {
    for (int column = 0; (column + 0.5) * second.spacing < static_cast<double>(shape.x); ++column) {
      const Point place{(column + 0.5) * second.spacing, (row + 0.5) * second.spacing};
      const Point a = first(place);
      const Point b = second(place);
      gap = std::max({gap, std::abs(a.x - b.x), std::abs(a.y - b.y)});
    }
  }
  return gap;
}

}  // namespace

double likeness(Context& context, const Pattern& a, const Pattern& b) {
  if (std::min({a.values.shape().x, a.values.shape().y, b.values.shape().x, b.values.shape().y}) < kLeastSide) return 0;
  return best_shift(context, a, b, 1, 0).correlation;
}

Warp align(Context& context, const Pyramid& reference, const Pyramid& other, const std::vector<Landmark>& landmarks) {
  if (reference.levels.empty() || other.levels.empty()) return {.correlation = 0};
  std::vector<Match> anchors;
  anchors.reserve(landmarks.size());
  for (const Landmark& landmark : landmarks) anchors.push_back({landmark, {3, 3}});
  Warp warp = anchors.size() >= 3 ? fit_warp(reference.shape, 2, anchors, 10)
                                  : place_roughly(context, reference.levels[0], other.levels[0]);
  // Gives the warp that it replaces.
  const auto follow = [&](std::vector<Match> matches, Index cells, double stiffness, double tolerance) {
    if (matches.size() < 6) return warp;
    matches.insert(matches.end(), anchors.begin(), anchors.end());
    return std::exchange(warp, fit_warp(reference.shape, static_cast<int>(cells), matches, stiffness, tolerance));
  };
  bool related = false;
  for (std::size_t level = 0; level < reference.levels.size(); ++level) {
    const Pattern& fixed = reference.levels[level];
    const Pattern& moving = other.levels[level];
    const auto judge = [&] {
      warp.correlation = correlation(fixed.values, fixed.view_of(context, moving, warp));
      warp.chance = 0.15 + 30 / std::sqrt(fixed.values.size());
    };
    const Index side = fixed.longer_side();
    const bool last = level + 1 == reference.levels.size();
    // A dense field would bend even unrelated gels into some agreement, so it waits until the blocks show a likeness.
    if (!related) {
      for (const double stiffness : {1.0, 0.1, 0.01}) {
        follow(match_blocks(context, fixed, moving, warp), std::clamp<Index>(side / 12, 2, 12), stiffness,
               0.7 * static_cast<double>(fixed.factor));
      }
      judge();
      related = (side >= 100 || last) && warp.correlation > warp.chance;
    }
    if (!related) continue;
    // How much the slope of the warp may change from one cell to the next, as a standard deviation.
    const double bend = last ? 0.1 : 0.25;
    const Index cells = std::clamp<Index>(side / (last ? 12 : 8), 2, 28);
    const double spacing = static_cast<double>(side * fixed.factor) / static_cast<double>(cells);
    for (int step = 0; step < (last ? 3 : 5); ++step) {
      const Warp before = follow(follow_slopes(context, fixed, moving, warp, std::max<Index>(4, side / cells / 2)),
                                 cells, 1 / std::pow(bend * spacing, 2), INFINITY);
      if (greatest_gap(reference.shape, before, warp) < (last ? 0.1 : 0.25) * static_cast<double>(fixed.factor)) break;
    }
    if (last) judge();
  }
  return warp;
}

Warp align(Context& context, ImageView<const float> reference, ImageView<const float> other, double spot_sigma,
           const std::vector<Landmark>& landmarks) {
  const Scales scales(reference.shape, spot_sigma);
  return align(context, Pyramid(context, reference, scales), Pyramid(context, other, scales), landmarks);
}

}  // namespace biokern::gel
