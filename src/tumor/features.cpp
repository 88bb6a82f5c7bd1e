#include "tumor/features.hpp"

#include <cstring>
#include <numeric>

#include "core/parallel.hpp"

namespace biokern::tumor {
namespace {

/// Adds one cell of each of `count` adjacent lines, whose pixels are `stride` apart, to `out`.
void add_cell(const LineWeights& weights, Index cell, const float* lines, Index stride, Index count, float* out) {
  for (Index k = 0; k < weights.taps; ++k) {
    const float share = weights.shares[cell * weights.taps + k];
    const float* pixels = lines + (weights.first[cell] + k) * stride;
    if (share == 0) continue;
    for (Index i = 0; i < count; ++i) out[i] += share * pixels[i];
  }
}

Image<float> to_grid_cell_by_cell(ImageView<const float> pixels, Shape grid) {
  const GridWeights weights(pixels.shape, grid);
  Image<float> cells(grid);
  maxflow::for_each_node(Box::whole(grid), [&](Index x, Index y, Index z) {
    cells(x, y, z) = cell_value(pixels.data, pixels.row_stride, pixels.slice_stride, weights.along(0), weights.along(1),
                                weights.along(2), static_cast<int>(x), static_cast<int>(y), static_cast<int>(z));
  });
  return cells;
}

ShownSeeds shown(std::span<const Voxel> cells, Shape grid) {
  const std::array<Voxel, 1> middle{Voxel{grid.x / 2, grid.y / 2, grid.z / 2}};
  ShownSeeds seeds{{}, 0, !cells.empty()};
  for (const Voxel& cell : cells.empty() ? middle : cells) {
    for (int axis = 0; axis < 3; ++axis) seeds.at[seeds.count][axis] = static_cast<int>(cell[axis]);
    ++seeds.count;
  }
  return seeds;
}

void add_closeness(Image<std::uint32_t>& inputs, std::span<const Voxel> seeds) {
  const Shape grid = inputs.shape();
  const int bell = bell_of(grid);
  // Beyond the table's end the closeness is 0.
  const auto farthest = static_cast<std::int16_t>(kMostActive * bell);
  std::vector<std::uint32_t> closeness(farthest + 1);
  for (int squared = 0; squared <= farthest; ++squared) closeness[squared] = closeness_of(squared, bell) << 24;
  Image<std::int16_t> along({grid.x, std::ssize(seeds)});
  for (Index i = 0; i < along.size(); ++i) {
    const Index apart = i % grid.x - seeds[i / grid.x][0];
    along[i] = static_cast<std::int16_t>(apart * apart);
  }
  std::vector<std::int16_t> nearest(grid.x);
  maxflow::for_each_node({{0, 1}, {0, grid.y}, {0, grid.z}}, [&](Index, Index y, Index z) {
    std::ranges::fill(nearest, farthest);
    for (Index k = 0; k < std::ssize(seeds); ++k) {
      const Index down = y - seeds[k][1];
      const Index across = z - seeds[k][2];
      const auto rest = static_cast<std::int16_t>(down * down + across * across);
      std::transform(
          nearest.begin(), nearest.end(), along.row(k), nearest.begin(),
          [rest](std::int16_t a, std::int16_t b) { return std::min(a, static_cast<std::int16_t>(b + rest)); });
    }
    std::uint32_t* row = inputs.row(y, z);
    for (Index x = 0; x < grid.x; ++x) row[x] |= closeness[nearest[x]];
  });
}

}  // namespace

GridWeights::GridWeights(Shape pixels, Shape grid) : cells(sizes_of(grid)) {
  for (int axis = 0; axis < 3; ++axis) {
    const Index size = sizes_of(pixels)[axis];
    const Index count = cells[axis];
    const Index width = taps[axis] = static_cast<int>(std::min(size, divide_up(size, count) + 2));
    const Index points = std::max<Index>(2, divide_up(size, count));
    for (Index i = 0; i < count * points; ++i) {
      const double place = std::clamp((i + 0.5) * size / (count * points) - 0.5, 0.0, static_cast<double>(size - 1));
      const auto left = static_cast<Index>(place);
      if (i % points == 0) {
        first.push_back(static_cast<std::int32_t>(std::min(left, size - width)));
        shares.resize(shares.size() + width);
      }
      float* share = &shares[shares.size() - width + left - first.back()];
      share[0] += static_cast<float>((1 - (place - left)) / points);
      if (place > left) share[1] += static_cast<float>((place - left) / points);
    }
  }
}

LineWeights GridWeights::along(int axis, const std::int32_t* all_first, const float* all_shares) const {
  for (int earlier = 0; earlier < axis; ++earlier) {
    all_first += cells[earlier];
    all_shares += cells[earlier] * taps[earlier];
  }
  return {all_first, all_shares, taps[axis]};
}

Image<float> to_grid(Context& context, ImageView<const float> pixels, Shape grid) {
  const Shape shape = pixels.shape;
  const GridWeights weights(shape, grid);
  const LineWeights columns = weights.along(0);
  const LineWeights rows = weights.along(1);
  Image<float> flat({grid.x, grid.y, shape.z});
  parallel_for(context, shape.z, (1 << 15) / (shape.x * shape.y) + 1, [&](Range part) {
    std::vector<float> line(shape.x);
    for (Index row = part.begin * grid.y; row < part.end * grid.y; ++row) {
      std::ranges::fill(line, 0.0F);
      add_cell(rows, row % grid.y, pixels.row(0, row / grid.y), pixels.row_stride, shape.x, line.data());
      float* out = flat.row(row);
      for (Index x = 0; x < grid.x; ++x) {
        const float* shares = &columns.shares[x * columns.taps];
        out[x] = std::inner_product(shares, shares + columns.taps, &line[columns.first[x]], 0.0F);
      }
    }
  });
  Image<float> cells(grid);
  for (Index z = 0; z < grid.z; ++z)
    add_cell(weights.along(2), z, flat.data(), grid.x * grid.y, grid.x * grid.y, cells.row(0, z));
  return cells;
}

std::vector<Activation> features(const Image<float>& cells, std::span<const Voxel> seeds, bool mirrored) {
  const Shape grid = cells.shape();
  const Index count = grid.size();
  const float* values = cells.data();
  // Extremes side by side, which the compiler keeps in vectors.
  std::array<float, kBlock> least{};
  least.fill(values[0]);
  std::array most = least;
  for (Index i = 0; i < count; i += kBlock) {
    for (Index k = 0; k < kBlock; ++k) {
      least[k] = values[i + k] < least[k] ? values[i + k] : least[k];
      most[k] = values[i + k] > most[k] ? values[i + k] : most[k];
    }
  }
  const float low = std::ranges::min(least);
  const float scale = level_scale(low, std::ranges::max(most));
  Image<Level> levels(grid);
  std::ranges::transform(cells, levels.begin(), [=](float value) { return level_of(value, low, scale); });
  std::vector<int> below(kLevels + 1);
  for (const Level level : levels) ++below[level + 1];
  std::partial_sum(below.begin(), below.end(), below.begin());

  const ShownSeeds marked = shown(seeds, grid);
  int seeded = 0;
  for (int i = 0; i < 9 * marked.count; ++i) seeded += levels[marked.around(i, grid)];
  LevelScales scales{};
  scales.learn(below.data(), seeded / (9 * marked.count));
  std::vector<std::uint32_t> table(kLevels);
  for (int level = 0; level < kLevels; ++level) {
    if (below[level] < below[level + 1]) table[level] = scales.inputs(below.data(), level);
  }
  Image<std::uint32_t> words(grid);
  std::ranges::transform(levels, words.begin(), [&](Level level) { return table[level]; });
  if (!seeds.empty()) add_closeness(words, seeds);
  for (Index row = 0; mirrored && row < grid.y * grid.z; ++row) std::reverse(words.row(row), words.row(row) + grid.x);
  std::vector<Activation> inputs(count * kInputs);
  std::memcpy(inputs.data(), words.data(), inputs.size());
  return inputs;
}

Answers show(Context& context, const Network& network, const Sight& sight) {
  const auto inputs = [&](auto sampled) {
    std::vector<Activation> views;
    for (const ImageView<const float>& channel : sight.channels) {
      const std::vector<Activation> view =
          features(sampled(channel.crop(sight.region), network.grid), sight.seeds, sight.mirrored);
      views.insert(views.end(), view.begin(), view.end());
    }
    return views;
  };
  const auto on_threads = [&](ImageView<const float> pixels, Shape grid) { return to_grid(context, pixels, grid); };
  return dispatch(
      context, network.work(std::ssize(sight.channels)),
      [&] { return reference::infer(network, inputs(to_grid_cell_by_cell)); },
      [&] { return cpu::infer(context, network, inputs(on_threads)); },
      [&](auto& gpu) { return gpu::show(gpu, network, sight, shown(sight.seeds, network.grid)); });
}

}  // namespace biokern::tumor
