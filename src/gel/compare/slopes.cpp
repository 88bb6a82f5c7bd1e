// The dense step of alignment, after Lucas and Kanade.
#include "core/parallel.hpp"
#include "gel/compare/align.hpp"

namespace biokern::gel {
namespace {

/// Over some pixels: the products of the two patterns' mean slopes, and of their difference.
struct Products {
  double xx = 0;
  double xy = 0;
  double yy = 0;
  double x_gap = 0;
  double y_gap = 0;
  double gap_gap = 0;
  double count = 0;
};

Products sum_products(const Image<float>& own, const Image<float>& seen, const Box& box) {
  const Index width = own.shape().x;
  Products sums;
  for (Index y = box.y.begin; y < box.y.end; ++y) {
    for (Index x = box.x.begin; x < box.x.end; ++x) {
      const float* a = &own(x, y);
      const float* b = &seen(x, y);
      // A zero is off the gel.
      if (a[1] * a[-1] * a[width] * a[-width] == 0 || b[1] * b[-1] * b[width] * b[-width] == 0) continue;
      const float across = (a[1] - a[-1] + b[1] - b[-1]) / 4;
      const float down = (a[width] - a[-width] + b[width] - b[-width]) / 4;
      const float gap = a[0] - b[0];
      sums = {sums.xx + across * across, sums.xy + across * down,  sums.yy + down * down, sums.x_gap + across * gap,
              sums.y_gap + down * gap,   sums.gap_gap + gap * gap, sums.count + 1};
    }
  }
  return sums;
}

}  // namespace

std::vector<Match> follow_slopes(Context& context, const Pattern& reference, const Pattern& other, const Warp& warp,
                                 Index tile) {
  // The blur makes this many pixels share their noise, and no two gels agree better than this variance.
  constexpr double kAlike = 12;
  constexpr double kLeastVariance = 0.05;
  const Image<float> seen = reference.view_of(context, other, warp);
  const Shape inner{seen.shape().x - 2, seen.shape().y - 2};
  const Shape grid{std::max<Index>(1, inner.x / tile), std::max<Index>(1, inner.y / tile)};
  std::vector<Match> matches(grid.size(), {{}, {}});
  parallel_for(context, grid.size(), 256, [&](Range tiles) {
    for (Index i = tiles.begin; i < tiles.end; ++i) {
      const auto [row, column] = std::div(i, grid.x);
      const Box box{{1 + column * inner.x / grid.x, 1 + (column + 1) * inner.x / grid.x},
                    {1 + row * inner.y / grid.y, 1 + (row + 1) * inner.y / grid.y}};
      const Products sums = sum_products(reference.values, seen, box);
      const double x = static_cast<double>(box.x.begin + box.x.end - 1) / 2;
      const double y = static_cast<double>(box.y.begin + box.y.end - 1) / 2;
      const Point place = warp(reference.to_image(x, y));
      const Point right = warp(reference.to_image(x + 1, y));
      const Point below = warp(reference.to_image(x, y + 1));
      const double area = (right.x - place.x) * (below.y - place.y) - (below.x - place.x) * (right.y - place.y);
      if (sums.count == 0 || std::abs(area) < 1e-3) continue;
      const double precision = 1 / (kAlike * (sums.gap_gap / sums.count + kLeastVariance));
      Match& match = matches[i] = {{reference.to_image(x, y), place}};
      // `way` is the move on the reference's pattern that goes one pixel along `axis` on the other gel.
      const auto solve = [&](double Point::* axis, Point way) {
        const double firmness = way.x * way.x * sums.xx + 2 * way.x * way.y * sums.xy + way.y * way.y * sums.yy + 1e-12;
        match.points.other.*axis += (way.x * sums.x_gap + way.y * sums.y_gap) / firmness;
        match.weight.*axis = firmness * precision;
      };
      solve(&Point::x, {(below.y - place.y) / area, (place.y - right.y) / area});
      solve(&Point::y, {(place.x - below.x) / area, (right.x - place.x) / area});
    }
  });
  std::erase_if(matches, [](const Match& match) { return match.weight.x == 0; });
  return matches;
}

}  // namespace biokern::gel
