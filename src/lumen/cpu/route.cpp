// The order in which the CPU takes a frame's polar samples.
#include "lumen/cpu/resample.hpp"

namespace biokern::lumen::cpu {
namespace {

/// The pixels along one axis that a segment reads.
Range extent(std::int32_t start, std::int32_t move, int radius, int size) {
  const auto pixel = [&](int r) { return std::clamp(start + move * r, 0, PolarMap::limit(size)) >> kPositionBits; };
  const int from = pixel(radius);
  const int to = pixel(radius + Route::kLength - 1);
  return {std::min(from, to), std::max(from, to) + 2};
}

}  // namespace

Route::Route(const PolarMap& polar_map, int first) : map(polar_map), columns(map.height, Range{map.width, 0}) {
  struct Placed {
    Segment segment;
    Range rows;
  };
  std::vector<Placed> placed;
  for (int ray = 0; ray < map.rays; ++ray) {
    const Line line = map.lines[ray];
    for (int radius = first; radius < map.radii; radius += kLength) {
      const Range rows = extent(line.y, line.dy, radius, map.height);
      const Range across = extent(line.x, line.dx, radius, map.width);
      placed.push_back({{ray, radius}, rows});
      for (Range& used : std::span(columns).subspan(rows.begin, rows.size())) {
        used = {std::min(used.begin, across.begin), std::max(used.end, across.end)};
      }
    }
  }
  std::ranges::stable_sort(placed, {}, [](const Placed& one) { return one.rows.end; });
  while (placed.size() % kSegments != 0) placed.push_back(placed.back());
  for (std::size_t i = 0; i < placed.size(); i += kSegments) {
    Batch& batch = batches.emplace_back();
    batch.last_row = static_cast<int>(placed[i + kSegments - 1].rows.end - 1);
    for (int k = 0; k < kSegments; ++k) {
      batch.segments[k] = placed[i + k].segment;
      while (ring_rows <= batch.last_row - placed[i + k].rows.begin) ring_rows *= 2;
    }
  }
}

}  // namespace biokern::lumen::cpu
