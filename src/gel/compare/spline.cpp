#include "gel/compare/spline.hpp"

#include "gel/compare/band.hpp"

namespace biokern::gel {
namespace {

/// A control, and its weight.
using Term = std::pair<int, double>;

/// The 16 controls around `place`, in rising order.
std::array<Term, 16> terms_at(const Warp& warp, Point place) {
  const auto [left, across] = basis_at(place.x, warp.spacing, warp.columns);
  const auto [top, down] = basis_at(place.y, warp.spacing, static_cast<int>(warp.controls.size()) / warp.columns);
  std::array<Term, 16> terms;
  for (int i = 0; i < 16; ++i) terms[i] = {(top + i / 4) * warp.columns + left + i % 4, down[i / 4] * across[i % 4]};
  return terms;
}

/// Least squares for one coordinate of the controls. Each meets only those within three rows, so the matrix is a band.
class Equations {
 public:
  Equations(int count, int columns) : band_(count, 3 * columns + 4), targets_(count) {}

  /// Asks that the sum of `terms`, which are in rising order, be `target`.
  void add(std::span<const Term> terms, double weight, double target = 0) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const auto [first, share] = terms[i];
      targets_[first] += weight * share * target;
      for (const auto& [second, other] : terms.subspan(i)) band_(second, first) += weight * share * other;
    }
  }

  std::vector<double> solve() { return band_.solve(targets_); }

 private:
  Band band_;
  std::vector<double> targets_;
};

/// The identity.
Warp grid_for(Shape shape, int cells) {
  Warp warp{.spacing = static_cast<double>(std::max(shape.x, shape.y)) / cells};
  const auto count_along = [&](Index size) {
    return static_cast<int>(std::ceil(static_cast<double>(size) / warp.spacing - 1e-9)) + 3;
  };
  warp.columns = count_along(shape.x);
  for (int row = 0; row < count_along(shape.y); ++row) {
    for (int column = 0; column < warp.columns; ++column)
      warp.controls.push_back({(column - 1) * warp.spacing, (row - 1) * warp.spacing});
  }
  return warp;
}

/// The squared second differences of the controls, and a trace of a pull to `start` for what no match decides.
Equations bending(const Warp& start, double Point::* axis, double stiffness) {
  const auto count = static_cast<int>(start.controls.size());
  const int columns = start.columns;
  Equations equations(count, columns);
  const auto add = [&](std::initializer_list<Term> terms) { equations.add(terms, stiffness); };
  for (int i = 0; i < count; ++i) {
    const bool below = i + columns < count;
    if (i % columns + 2 < columns) add({{i, 1}, {i + 1, -2}, {i + 2, 1}});
    if (i + 2 * columns < count) add({{i, 1}, {i + columns, -2}, {i + 2 * columns, 1}});
    if (i % columns + 1 < columns && below) add({{i, 1.4}, {i + 1, -1.4}, {i + columns, -1.4}, {i + columns + 1, 1.4}});
    equations.add(std::array{Term{i, 1}}, 1e-9 * stiffness, start.controls[i].*axis);
  }
  return equations;
}

}  // namespace

std::pair<int, std::array<double, 4>> basis_at(double position, double spacing, int count) {
  const int cell = static_cast<int>(std::clamp(position / spacing, 0.0, count - 4.0));
  const double t = position / spacing - cell;
  const double s = 1 - t;
  return {cell, {s * s * s / 6, (4 - 3 * t * t * (2 - t)) / 6, (4 - 3 * s * s * (2 - s)) / 6, t * t * t / 6}};
}

Point Warp::operator()(Point reference) const {
  if (controls.empty()) return reference;
  Point sum;
  for (const auto& [i, weight] : terms_at(*this, reference))
    sum = {sum.x + weight * controls[i].x, sum.y + weight * controls[i].y};
  return sum;
}

Warp fit_warp(Shape shape, int cells, const std::vector<Match>& matches, double stiffness, double tolerance) {
  const Warp start = grid_for(shape, cells);
  Warp warp = start;
  for (int round = 0; round < (std::isinf(tolerance) ? 1 : 4); ++round) {
    Equations across = bending(start, &Point::x, stiffness);
    Equations down = bending(start, &Point::y, stiffness);
    for (const auto& [points, weight] : matches) {
      const Point reached = round == 0 ? points.other : warp(points.reference);
      const double miss = std::pow(reached.x - points.other.x, 2) + std::pow(reached.y - points.other.y, 2);
      const double trust = 1 / (1 + miss / (tolerance * tolerance));
      const std::array<Term, 16> terms = terms_at(warp, points.reference);
      across.add(terms, trust * weight.x, points.other.x);
      down.add(terms, trust * weight.y, points.other.y);
    }
    const std::vector<double> x = across.solve();
    const std::vector<double> y = down.solve();
    for (std::size_t i = 0; i < x.size(); ++i) warp.controls[i] = {x[i], y[i]};
  }
  return warp;
}

Warp affine_warp(Shape shape, FunctionRef<Point(Point)> map) {
  Warp warp = grid_for(shape, 1);
  for (Point& control : warp.controls) control = map(control);
  return warp;
}

Warp composed(Shape shape, const Warp& first, const Warp& second) {
  if (second.controls.empty()) return first;
  if (first.controls.empty()) return second;
  std::vector<Match> matches;
  const auto width = static_cast<double>(shape.x);
  const auto height = static_cast<double>(shape.y);
  const int cells = std::max(1, static_cast<int>(std::lround(std::max(width, height) / first.spacing)));
  const double step = std::max(width, height) / cells / 2;
  for (int row = 0; (row - 1) * step < height - 1; ++row) {
    for (int column = 0; (column - 1) * step < width - 1; ++column) {
      const Point place{std::min(column * step, width - 1), std::min(row * step, height - 1)};
      matches.push_back({{place, second(first(place))}});
    }
  }
  Warp warp = fit_warp(shape, cells, matches, 1e-4);
  warp.correlation = second.correlation;
  warp.chance = second.chance;
  return warp;
}

}  // namespace biokern::gel
