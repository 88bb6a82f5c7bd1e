#include "tumor/look.hpp"

#include "ops/components.hpp"

namespace biokern::tumor {
namespace {

/// Added to the log odds: a threshold a little below even odds gives the best Dice, and the cut shrinks what is round.
constexpr Odds kLeanInVolumes = 80;
constexpr Odds kLeanInSlices = 140;
/// A smaller region holds no whole organ, so a body with a core in it is a lesion.
constexpr double kOrganMm3 = 90.0 * 90 * 90;

Look look_of(const Network& network, const Answers& answers, Index view, bool mirrored) {
  const Shape grid = network.grid;
  Look seen{Image<Odds>(grid), presence_of(network, answers, view)};
  const Odds* first = &answers.odds[view * grid.size()];
  std::transform(first, first + grid.size(), seen.odds.begin(),
                 [lean = grid.z > 1 ? kLeanInVolumes : kLeanInSlices](Odds odds) {
                   return std::min(static_cast<Odds>(odds + lean), Odds{kMostOdds});
                 });
  for (Index row = 0; mirrored && row < grid.y * grid.z; ++row)
    std::reverse(seen.odds.row(row), seen.odds.row(row) + grid.x);
  return seen;
}

/// Probabilities in 1/1024, for odds in steps of 16 from -kMostOdds.
const std::vector<int>& chances() {
  static const std::vector<int> table = [] {
    std::vector<int> values;
    for (int odds = -kMostOdds; odds <= kMostOdds; odds += 16)
      values.push_back(static_cast<int>(1024 * probability((odds + 7.5) / kOddsUnit)));
    return values;
  }();
  return table;
}

Index squared_distance(const Voxel& a, const Voxel& b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
}

Voxel peak_of(const Image<Odds>& odds, const Voxel& near) {
  const Shape grid = odds.shape();
  Voxel peak = near;
  int best = 0;
  Index i = 0;
  maxflow::for_each_node(Box::whole(grid), [&](Index x, Index y, Index z) {
    const int value = odds[i++];
    if (value <= 0) return;
    const Index squared = squared_distance({x, y, z}, near);
    // Halved at a quarter of the grid's width.
    const int score = 1 + value * static_cast<int>(grid.x * grid.x) / static_cast<int>(grid.x * grid.x + 16 * squared);
    if (score > best) peak = {x, y, z};
    best = std::max(best, score);
  });
  return peak;
}

}  // namespace

double voxel_mm3(const Spacing& spacing_mm) {
  const double width = spacing_mm.x.value_or(1);
  return width * spacing_mm.y.value_or(width) * spacing_mm.z.value_or(width);
}

const Network& network_for(Shape region, const Spacing& spacing_mm, bool volume) {
  const bool is_large = static_cast<double>(region.size()) * voxel_mm3(spacing_mm) >= kOrganMm3;
  return volume && is_large ? large_network() : network(volume);
}

std::vector<Voxel> seed_cells(std::span<const Voxel> seeds, const Box& region, Shape grid) {
  if (seeds.empty()) return {};
  constexpr std::size_t kMostSorted = 4096;
  std::vector<Voxel> sorted;
  for (std::size_t i = 0; i < seeds.size(); i += divide_up(seeds.size(), kMostSorted)) sorted.push_back(seeds[i]);
  const Voxel end = std::ranges::max(sorted, {}, [&](const Voxel& p) { return squared_distance(p, seeds.front()); });
  // A stroke is shown from end to end, which says the most of a lesion's extent. The ends of a painted patch do not.
  const bool is_stroke = 3 * std::ssize(seeds) < squared_distance(end, seeds.front());
  if (is_stroke) std::ranges::sort(sorted, {}, [&](const Voxel& p) { return std::pair(squared_distance(p, end), p); });

  std::vector<Voxel> cells;
  const std::array ranges = ranges_of(region);
  const std::array sizes = sizes_of(grid);
  const Index count = std::min<Index>(std::ssize(sorted), kShownSeeds);
  for (Index k = 0; k < count; ++k) {
    const Index all = std::ssize(sorted);
    Voxel cell = sorted[is_stroke ? k * (all - 1) / (count - 1) : (2 * k + 1) * all / (2 * count)];
    for (int i = 0; i < 3; ++i) {
      const Index place = (2 * (cell[i] - ranges[i].begin) + 1) * sizes[i] / (2 * ranges[i].size());
      cell[i] = std::clamp<Index>(place, 0, sizes[i] - 1);
    }
    cells.push_back(cell);
  }
  return cells;
}

Look look(Context& context, const Network& network, const Sight& sight) {
  const auto& [channels, region, cells, mirrored] = sight;
  const Answers answers = show(context, network, sight);
  Look all = look_of(network, answers, 0, mirrored);
  if (channels.size() == 1) return all;

  std::vector<double> sums(network.grid.size());
  double total = 0;
  for (Index i = 0; i < std::ssize(channels); ++i) {
    const Look one = look_of(network, answers, i, mirrored);
    const double weight = probability(one.presence) / (0.02 + outline_of(one.odds, cells).doubt);
    for (Index k = 0; k < one.odds.size(); ++k) sums[k] += weight * one.odds[k];
    total += weight;
    all.presence = std::max(all.presence, one.presence);
  }
  std::ranges::transform(sums, all.odds.begin(), [&](double sum) { return static_cast<Odds>(sum / total); });
  return all;
}

Outline outline_of(const Image<Odds>& odds, std::span<const Voxel> cells) {
  const Shape grid = odds.shape();
  Outline outline{Image<std::uint8_t>(grid)};
  Image<std::uint8_t>& mask = outline.mask;
  std::ranges::transform(odds, mask.begin(), [](Odds value) { return value > 0 ? 1 : 0; });
  std::vector<Voxel> anchors(cells.begin(), cells.end());
  std::erase_if(anchors, [&](const Voxel& p) { return mask(p[0], p[1], p[2]) == 0; });
  if (anchors.empty())
    anchors.push_back(
        peak_of(odds, cells.empty() ? Voxel{grid.x / 2, grid.y / 2, grid.z / 2} : cells[cells.size() / 2]));
  outline.peak = anchors.front();
  ops::Components(mask, 1, true).invert_loose(mask, [&](Index row, Range x) {
    return std::ranges::any_of(anchors,
                               [&](const Voxel& p) { return p[2] * grid.y + p[1] == row && x.contains(p[0]); });
  });

  const int* chance = chances().data();
  Box bounds{{grid.x, 0}, {grid.y, 0}, {grid.z, 0}};
  const auto include = [](Range& range, Index i) { range = {std::min(range.begin, i), std::max(range.end, i + 1)}; };
  int count = 0;
  int inside = 0;
  int outside = 0;
  maxflow::for_each_node({{0, 1}, {0, grid.y}, {0, grid.z}}, [&](Index, Index y, Index z) {
    const Odds* values = odds.row(y, z);
    const std::uint8_t* marks = mask.row(y, z);
    const int before = count;
    for (Index x = 0; x < grid.x; ++x) {
      const int share = chance[(values[x] + kMostOdds) >> 4];
      // Other lesions are no reason to doubt this one.
      outside += share * (values[x] <= 0 ? 1 : 0);
      inside += share * marks[x];
      count += marks[x];
    }
    if (count == before) return;
    for (Index x = 0; x < bounds.x.begin; ++x) {
      if (marks[x] != 0) include(bounds.x, x);
    }
    for (Index x = bounds.x.end; x < grid.x; ++x) {
      if (marks[x] != 0) include(bounds.x, x);
    }
    include(bounds.y, y);
    include(bounds.z, z);
  });
  if (count == 0) return outline;
  outline.bounds = bounds;
  outline.doubt = 1 - 2 * static_cast<double>(inside) / static_cast<double>(inside + outside + 1024 * count);
  return outline;
}

Transform cells_to_voxels(Shape grid, const Box& region) {
  Transform map;
  for (int i = 0; i < 3; ++i) {
    const Range range = ranges_of(region)[i];
    map.steps[i][i] = static_cast<double>(range.size()) / static_cast<double>(sizes_of(grid)[i]);
    map.origin[i] = static_cast<double>(range.begin) + (map.steps[i][i] - 1) / 2;
  }
  return map;
}

}  // namespace biokern::tumor
