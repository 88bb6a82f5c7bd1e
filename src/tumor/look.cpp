#include "tumor/look.hpp"

#include "ops/components.hpp"

namespace biokern::tumor {
namespace {

/// Added to the log odds: a threshold a little below even odds gives the best Dice, and the cut shrinks what is round.
constexpr Odds kLeanInVolumes = 64;
constexpr Odds kLeanInSlices = 140;

void reverse_rows(std::vector<Activation>& inputs, Index width) {
  for (Activation* row = inputs.data(); row != inputs.data() + inputs.size(); row += width * kInputs) {
    for (Index x = 0; x < width / 2; ++x) {
      std::array<Activation, kInputs> cell{};
      Activation* opposite = row + (width - 1 - x) * kInputs;
      std::memcpy(cell.data(), row + x * kInputs, kInputs);
      std::memcpy(row + x * kInputs, opposite, kInputs);
      std::memcpy(opposite, cell.data(), kInputs);
    }
  }
}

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

Voxel peak_of(const Image<Odds>& odds, const Voxel& near) {
  const Shape grid = odds.shape();
  Voxel peak = near;
  int best = 0;
  Index i = 0;
  maxflow::for_each_node(Box::whole(grid), [&](Index x, Index y, Index z) {
    const int value = odds[i++];
    if (value <= 0) return;
    const Index squared = (x - near[0]) * (x - near[0]) + (y - near[1]) * (y - near[1]) + (z - near[2]) * (z - near[2]);
    // Halved at a quarter of the grid's width.
    const int score = 1 + value * static_cast<int>(grid.x * grid.x) / static_cast<int>(grid.x * grid.x + 16 * squared);
    if (score > best) peak = {x, y, z};
    best = std::max(best, score);
  });
  return peak;
}

}  // namespace

std::vector<Voxel> seed_cells(std::span<const Voxel> seeds, const Box& region, Shape grid) {
  std::vector<Voxel> cells;
  const std::array ranges = ranges_of(region);
  const std::array sizes = sizes_of(grid);
  const std::size_t count = std::min(seeds.size(), kShownSeeds);
  for (std::size_t k = 0; k < count; ++k) {
    Voxel cell = seeds[(2 * k + 1) * seeds.size() / (2 * count)];
    for (int i = 0; i < 3; ++i) {
      const Index place = (2 * (cell[i] - ranges[i].begin) + 1) * sizes[i] / (2 * ranges[i].size());
      cell[i] = std::clamp<Index>(place, 0, sizes[i] - 1);
    }
    cells.push_back(cell);
  }
  return cells;
}

Look look(Context& context, const Network& network, std::span<const ImageView<const float>> channels,
          std::span<const Voxel> cells, bool mirrored) {
  std::vector<Activation> views;
  Image<float> intensities;
  for (const ImageView<const float>& channel : channels) {
    Image<float> sampled = to_grid(context, channel, network.grid);
    const std::vector<Activation> inputs = features(sampled, cells);
    if (intensities.size() == 0) intensities = std::move(sampled);
    views.insert(views.end(), inputs.begin(), inputs.end());
  }
  if (mirrored) reverse_rows(views, network.grid.x);
  const Answers answers = infer(context, network, views);
  Look all = look_of(network, answers, 0, mirrored);
  all.intensities = std::move(intensities);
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
  std::int64_t count = 0;
  std::int64_t inside = 0;
  std::int64_t outside = 0;
  Index i = 0;
  maxflow::for_each_node(Box::whole(grid), [&](Index x, Index y, Index z) {
    const int value = odds[i];
    const int share = chance[(value + kMostOdds) >> 4];
    // Other lesions are no reason to doubt this one.
    if (value <= 0) outside += share;
    if (mask[i++] == 0) return;
    inside += share;
    ++count;
    include(bounds.x, x);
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
