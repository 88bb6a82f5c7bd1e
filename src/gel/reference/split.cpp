#include <limits>

#include "gel/mask.hpp"

namespace biokern::gel {
namespace {

constexpr int kFar = std::numeric_limits<int>::max() / 2;

/// Sets each cell of the mask to `update(cell, step)`, for each of its steps, until nothing changes.
template <class T, class Update>
void settle(const Mask& mask, std::vector<T>& values, const Update& update) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const int cell : mask.cells) {
      for (const Mask::Step step : mask.steps) {
        const T value = update(cell, step);
        changed |= value != values[cell];
        values[cell] = value;
      }
    }
  }
}

/// The h-maxima of `depth`, each as its cells, in the order of their first deepest cells.
std::vector<std::vector<int>> h_maxima(const Mask& mask, const std::vector<int>& depth, int h) {
  // Reconstruction by dilation of depth - h under depth; the paper's erosion of the negated relief, upside down.
  std::vector<int> level(depth.size(), -kFar);
  for (const int cell : mask.cells) level[cell] = depth[cell] - h;
  settle(mask, level, [&](int cell, Mask::Step step) {
    return std::max(level[cell], std::min(depth[cell], level[cell + step.offset]));
  });

  std::vector<std::vector<int>> maxima;
  std::vector<bool> seen(depth.size());
  for (int first = 0; first < std::ssize(depth); ++first) {
    if (seen[first] || level[first] != depth[first] - h) continue;
    std::vector<int> plateau{first};
    seen[first] = true;
    bool highest = true;
    for (std::size_t next = 0; next < plateau.size(); ++next) {
      for (const Mask::Step step : mask.steps) {
        const int other = plateau[next] + step.offset;
        highest &= level[other] <= level[first];
        if (seen[other] || level[other] != level[first]) continue;
        seen[other] = true;
        plateau.push_back(other);
      }
    }
    if (highest) maxima.push_back(plateau);
  }
  return maxima;
}

}  // namespace

int split_reference(const Mask& mask, std::vector<int>& parts) {
  std::vector<int> depth(mask.inside.size());
  for (const int cell : mask.cells) depth[cell] = kFar;
  settle(mask, depth,
         [&](int cell, Mask::Step step) { return std::min(depth[cell], depth[cell + step.offset] + step.length); });

  std::vector<std::vector<int>> markers;
  for (int h = kStraightStep;; h += kStraightStep) {
    auto maxima = h_maxima(mask, depth, h);
    if (maxima.size() < 2) break;
    markers = std::move(maxima);
  }
  parts.assign(mask.cells.size(), 0);
  if (markers.empty()) return 1;

  // The distance to the nearest marker, and that marker.
  std::vector<std::pair<int, int>> nearest(depth.size(), {kFar, 0});
  for (int marker = 0; marker < std::ssize(markers); ++marker) {
    for (const int cell : markers[marker]) nearest[cell] = {0, marker};
  }
  settle(mask, nearest, [&](int cell, Mask::Step step) {
    const auto [distance, marker] = nearest[cell + step.offset];
    return std::min(nearest[cell], {distance + step.length, marker});
  });
  std::ranges::transform(mask.cells, parts.begin(), [&](int cell) { return nearest[cell].second; });
  return static_cast<int>(markers.size());
}

}  // namespace biokern::gel
