// The directions of a grid, for host and device. Of n, the first n / 2 are those of `offsets`; their opposites follow.
#pragma once

#include <algorithm>
#include <type_traits>

#include "biokern/maxflow.hpp"
#include "core/portable.hpp"

namespace biokern::maxflow {

/// The height of a node from which a search has found no path, and of one that will never have any.
inline constexpr std::int32_t kNoPath = 1 << 30;
inline constexpr std::int32_t kSettled = kNoPath + 1;

BIOKERN_HOST_DEVICE constexpr bool is_volume(int neighbours) { return neighbours == 6 || neighbours == 26; }

BIOKERN_HOST_DEVICE constexpr int opposite(int neighbours, int direction) {
  return direction < neighbours / 2 ? direction + neighbours / 2 : direction - neighbours / 2;
}

BIOKERN_HOST_DEVICE constexpr Offset step(int neighbours, int direction) {
  const int sign = direction < neighbours / 2 ? 1 : -1;
  int k = direction % (neighbours / 2);
  if (k >= 2 && !is_volume(neighbours)) ++k;
  if (k < 3) return {k == 0 ? sign : 0, k == 1 ? sign : 0, k == 2 ? sign : 0};
  if (k < 5) return {k == 3 ? sign : -sign, sign, 0};
  const int around = k < 9 ? k - 5 : k - 4;  // The 3x3 nodes of the next slice, without their centre.
  return {sign * (around % 3 - 1), sign * (around / 3 - 1), sign};
}

/// The nodes whose neighbour at `offset` lies in the grid.
constexpr Box tails(Shape shape, Offset offset) {
  const auto range = [](Index size, int move) { return Range{std::max(0, -move), size - std::max(0, move)}; };
  return {range(shape.x, offset.x), range(shape.y, offset.y), range(shape.z, offset.z)};
}

/// Calls `visit(x, y, z)` for each node of `box`, x fastest.
template <class Visit>
void for_each_node(const Box& box, Visit visit) {
  for (Index z = box.z.begin; z < box.z.end; ++z) {
    for (Index y = box.y.begin; y < box.y.end; ++y) {
      for (Index x = box.x.begin; x < box.x.end; ++x) visit(x, y, z);
    }
  }
}

/// Calls `function` with a valid `neighbours` as a compile-time constant.
template <class Function>
auto with_neighbours(int neighbours, Function function) {
  if (neighbours == 4) return function(std::integral_constant<int, 4>{});
  if (neighbours == 8) return function(std::integral_constant<int, 8>{});
  if (neighbours == 6) return function(std::integral_constant<int, 6>{});
  return function(std::integral_constant<int, 26>{});
}

}  // namespace biokern::maxflow
