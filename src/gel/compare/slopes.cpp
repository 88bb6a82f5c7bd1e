// The dense step of alignment, after Lucas and Kanade.
#include "core/parallel.hpp"
#include "gel/compare/align.hpp"
#include "gel/model.hpp"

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

/// The products of a band of rows, summed down each column so that the loop is vectorised.
class Columns {
 public:
  Columns(const Image<float>& own, const Image<float>& seen, Range rows) : runs_(divide_up(own.shape().x, kRun)) {
    const Index width = own.shape().x;
    for (Index first = 1; first < width - 1; first += kRun) {
      Run sums{};
      for (Index y = rows.begin; y < rows.end; ++y) {
        for (Index i = 0, count = std::min(kRun, width - 1 - first); i < count; ++i) {
          const float* a = own.row(y) + first + i;
          const float* b = seen.row(y) + first + i;
          // A zero is off the gel.
          const float on_gel =
              kept_if((a[1] * a[-1] * a[width] * a[-width]) * (b[1] * b[-1] * b[width] * b[-width]) != 0, 1);
          const float across = on_gel * (a[1] - a[-1] + b[1] - b[-1]) / 4;
          const float down = on_gel * (a[width] - a[-width] + b[width] - b[-width]) / 4;
          const float gap = on_gel * (a[0] - b[0]);
          const std::array terms{across * across, across * down, down * down, across * gap,
                                 down * gap,      gap * gap,     on_gel};
          for (std::size_t k = 0; k < terms.size(); ++k) sums[k][i] += terms[k];
        }
      }
      runs_[first / kRun] = sums;
    }
  }

  [[nodiscard]] Products over(Range columns) const {
    std::array<double, 7> sums{};
    for (Index x = columns.begin - 1; x < columns.end - 1; ++x) {
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += runs_[x / kRun][k][x % kRun];
    }
    return {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6]};
  }

 private:
  static constexpr Index kRun = 64;
  using Run = std::array<std::array<float, kRun>, 7>;

  /// From the second column.
  std::vector<Run> runs_;
};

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
  parallel_tasks(context, grid.y, [&](Index row, int /*worker*/) {
    const Range rows{1 + row * inner.y / grid.y, 1 + (row + 1) * inner.y / grid.y};
    const Columns columns(reference.values, seen, rows);
    for (Index column = 0; column < grid.x; ++column) {
      const Box box{{1 + column * inner.x / grid.x, 1 + (column + 1) * inner.x / grid.x}, rows};
      const Products sums = columns.over(box.x);
      const double x = static_cast<double>(box.x.begin + box.x.end - 1) / 2;
      const double y = static_cast<double>(box.y.begin + box.y.end - 1) / 2;
      const Point place = warp(reference.to_image(x, y));
      const Point right = warp(reference.to_image(x + 1, y));
      const Point below = warp(reference.to_image(x, y + 1));
      const double area = (right.x - place.x) * (below.y - place.y) - (below.x - place.x) * (right.y - place.y);
      if (sums.count == 0 || std::abs(area) < 1e-3) continue;
      const double precision = 1 / (kAlike * (sums.gap_gap / sums.count + kLeastVariance));
      Match& match = matches[row * grid.x + column] = {{reference.to_image(x, y), place}};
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
