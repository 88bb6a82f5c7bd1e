#include "gel/compare/spline.hpp"

#include <Eigen/Cholesky>

namespace biokern::gel {
namespace {

/// Calls `visit(control, weight)` for the 16 control points around `place`. Beyond the grid, its end cells carry on.
template <class Visit>
void for_controls(const Warp& warp, Point place, const Visit& visit) {
  const auto basis = [&](double position, int count) {
    const int cell = std::clamp(static_cast<int>(std::floor(position / warp.spacing)), 0, count - 4);
    const double t = position / warp.spacing - cell;
    const double s = 1 - t;
    return std::pair(
        cell, std::array{s * s * s / 6, (4 - 3 * t * t * (2 - t)) / 6, (4 - 3 * s * s * (2 - s)) / 6, t * t * t / 6});
  };
  const auto [left, across] = basis(place.x, warp.columns);
  const auto [top, down] = basis(place.y, static_cast<int>(warp.controls.size()) / warp.columns);
  for (int i = 0; i < 16; ++i) visit((top + i / 4) * warp.columns + left + i % 4, down[i / 4] * across[i % 4]);
}

/// The sum of squared second differences of the control grid.
Eigen::MatrixXd bending(int columns, int rows) {
  Eigen::MatrixXd energy = Eigen::MatrixXd::Zero(columns * rows, columns * rows);
  const auto add = [&](std::initializer_list<std::pair<int, double>> terms) {
    for (const auto& [a, first] : terms) {
      for (const auto& [b, second] : terms) energy(a, b) += first * second;
    }
  };
  for (int i = 0; i < columns * rows; ++i) {
    if (i % columns + 2 < columns) add({{i, 1}, {i + 1, -2}, {i + 2, 1}});
    if (i / columns + 2 < rows) add({{i, 1}, {i + columns, -2}, {i + 2 * columns, 1}});
    if (i % columns + 1 < columns && i / columns + 1 < rows)
      add({{i, 1.4}, {i + 1, -1.4}, {i + columns, -1.4}, {i + columns + 1, 1.4}});
  }
  return energy;
}

}  // namespace

Point Warp::operator()(Point reference) const {
  if (controls.empty()) return reference;
  Point sum;
  for_controls(*this, reference,
               [&](int i, double weight) { sum = {sum.x + weight * controls[i].x, sum.y + weight * controls[i].y}; });
  return sum;
}

Warp fit_warp(Shape shape, int cells, const std::vector<Match>& matches, double stiffness, double tolerance) {
  Warp warp{.spacing = static_cast<double>(std::max(shape.x, shape.y)) / cells};
  const auto count_along = [&](Index size) {
    return static_cast<int>(std::ceil(static_cast<double>(size) / warp.spacing - 1e-9)) + 3;
  };
  warp.columns = count_along(shape.x);
  warp.controls.resize(warp.columns * count_along(shape.y));
  const Eigen::MatrixXd penalty = stiffness * bending(warp.columns, count_along(shape.y));
  for (int round = 0; round < 4; ++round) {
    Eigen::MatrixXd normal = penalty;
    Eigen::MatrixXd targets = Eigen::MatrixXd::Zero(normal.rows(), 2);
    for (const auto& [points, own_weight] : matches) {
      const Point reached = round == 0 ? points.other : warp(points.reference);
      const double weight =
          own_weight /
          (1 + std::pow(std::hypot(reached.x - points.other.x, reached.y - points.other.y) / tolerance, 2));
      std::vector<std::pair<int, double>> terms;
      for_controls(warp, points.reference, [&](int i, double share) { terms.emplace_back(i, share); });
      for (const auto& [a, first] : terms) {
        targets(a, 0) += weight * first * points.other.x;
        targets(a, 1) += weight * first * points.other.y;
        for (const auto& [b, second] : terms) normal(a, b) += weight * first * second;
      }
    }
    const Eigen::MatrixXd solution = normal.ldlt().solve(targets);
    for (Index i = 0; i < solution.rows(); ++i) warp.controls[i] = {solution(i, 0), solution(i, 1)};
  }
  return warp;
}

}  // namespace biokern::gel
