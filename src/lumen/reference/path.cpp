#include "lumen/reference/path.hpp"

#include <climits>

namespace biokern::lumen {
namespace {

int best_arrival(const Rules& rules, const Cost* before, int radius) {
  int key = INT_MAX;
  for (int from = std::max(radius - rules.reach, rules.sheath); from <= std::min(radius + rules.reach, rules.radii - 1);
       ++from) {
    key = std::min(key, arrival_key(before[from], from - radius, rules.penalty));
  }
  return key;
}

}  // namespace

void closed_path(const Rules& rules, ImageView<const Cost> totals, ForwardPass forward, std::span<int> path) {
  const auto rays = static_cast<int>(path.size());
  const int quarter = rays / 4;
  const auto back = [&](int row, int radius) {
    return radius + move_of(best_arrival(rules, totals.row(row - 1), radius));
  };

  int row = path_rows(rays) - 1;
  forward(rays - quarter, row + 1, -1);
  const Cost* last = totals.row(row);
  auto radius = static_cast<int>(std::min_element(last + rules.sheath, last + rules.radii) - last);
  for (; row > quarter + rays; --row) radius = back(row, radius);
  const int end = radius;
  for (; row > quarter; --row) path[row - 1 - quarter] = radius = back(row, radius);
  if (path[0] == end) return;

  const int half = rays / 2;
  radius = path[half];
  forward(half, rays, radius);
  for (row = rays; row > 1; --row) path[(half + row - 1) % rays] = radius = back(row, radius);
}

void reference_forward(const Rules& rules, ImageView<const Cost> costs, ImageView<Cost> totals, int first_ray, int rows,
                       int start) {
  for (int radius = rules.sheath; radius < rules.radii; ++radius) {
    totals(radius, 0) = static_cast<Cost>(Rules::cost_on(start, radius, costs(radius, first_ray)));
  }
  for (int row = 1; row < rows; ++row) {
    const Cost* before = totals.row(row - 1);
    const int least = *std::min_element(before + rules.sheath, before + rules.radii);
    for (int radius = rules.sheath; radius < rules.radii; ++radius) {
      const int total =
          costs(radius, (first_ray + row) % costs.shape.y) + best_arrival(rules, before, radius) / kKeyUnit;
      totals(radius, row) = static_cast<Cost>(std::min(total - least, kCostCap));
    }
  }
}

}  // namespace biokern::lumen
