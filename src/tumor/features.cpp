#include "tumor/features.hpp"

#include <numeric>

#include "core/parallel.hpp"

namespace biokern::tumor {
namespace {

/// Each cell of a line as a weighted sum of `taps` adjacent pixels.
struct Weights {
  /// Cells are the mean of several points, each interpolated between its two pixels.
  Weights(Index pixels, Index cells)
      : taps(std::min(pixels, divide_up(pixels, cells) + 2)), first(cells), shares(cells * taps) {
    const Index points = std::max<Index>(2, divide_up(pixels, cells));
    const auto last = static_cast<double>(pixels - 1);
    for (Index i = 0; i < cells * points; ++i) {
      const Index cell = i / points;
      const double place = std::clamp((i + 0.5) * pixels / (cells * points) - 0.5, 0.0, last);
      const auto left = static_cast<Index>(place);
      if (i % points == 0) first[cell] = std::min(left, pixels - taps);
      float* share = &shares[cell * taps + left - first[cell]];
      share[0] += static_cast<float>((1 - (place - left)) / points);
      if (place > left) share[1] += static_cast<float>((place - left) / points);
    }
  }

  /// Adds one cell of each of `count` adjacent lines, whose pixels are `stride` apart, to `out`.
  void add(Index cell, const float* lines, Index stride, Index count, float* out) const {
    for (Index k = 0; k < taps; ++k) {
      const float share = shares[cell * taps + k];
      const float* pixels = lines + (first[cell] + k) * stride;
      if (share == 0) continue;
      for (Index i = 0; i < count; ++i) out[i] += share * pixels[i];
    }
  }

  Index taps;
  std::vector<Index> first;
  std::vector<float> shares;
};

/// The first three inputs at each level. `below` counts the cells under each level, and `typical` is the seeds'.
std::vector<std::array<Activation, kInputs>> tables(const std::vector<int>& below, int typical) {
  const int cells = below.back();
  const auto quantile = [&](int count) {
    return static_cast<int>(std::lower_bound(below.begin() + 1, below.end(), count) - below.begin()) - 1;
  };
  const int dark = quantile(cells / 200);
  const int range = std::max(1, quantile(cells - cells / 200) - dark);
  // How far from the typical level one must go to take in a third of the cells.
  int spread = 1;
  while (below[std::min(typical + spread, kLevels)] - below[std::max(typical - spread + 1, 0)] < cells / 3) ++spread;
  std::vector<std::array<Activation, kInputs>> inputs(kLevels);
  for (int level = 0; level < kLevels; ++level) {
    if (below[level] == below[level + 1]) continue;
    const int difference = level - typical;
    inputs[level] = {static_cast<Activation>(std::clamp(kMostActive * (level - dark) / range, 0, kMostActive)),
                     static_cast<Activation>(kMostActive * (below[level] + below[level + 1]) / (2 * cells)),
                     static_cast<Activation>(64 + 63 * difference / (std::abs(difference) + 2 * spread)), 0};
  }
  return inputs;
}

int typical_level(const Image<Level>& levels, std::span<const Voxel> seeds) {
  const Shape grid = levels.shape();
  int sum = 0;
  for (const auto& [x, y, z] : seeds) {
    for (Index i = 0; i < 9; ++i)
      sum +=
          levels(std::clamp<Index>(x + i % 3 - 1, 0, grid.x - 1), std::clamp<Index>(y + i / 3 - 1, 0, grid.y - 1), z);
  }
  return sum / static_cast<int>(9 * seeds.size());
}

void add_closeness(std::vector<Activation>& inputs, Shape grid, std::span<const Voxel> seeds) {
  const Index bell = (grid.x / 8) * (grid.x / 8);
  // Beyond the table's end the closeness is 0.
  const auto farthest = static_cast<std::int16_t>(kMostActive * bell);
  std::vector<Activation> closeness(farthest + 1);
  for (int squared = 0; squared <= farthest; ++squared)
    closeness[squared] = static_cast<Activation>(farthest / static_cast<int>(bell + squared));
  Image<std::int16_t> along({grid.x, std::ssize(seeds)});
  for (Index i = 0; i < along.size(); ++i) {
    const Index apart = i % grid.x - seeds[i / grid.x][0];
    along[i] = static_cast<std::int16_t>(apart * apart);
  }
  std::vector<std::int16_t> nearest(grid.x);
  Activation* next = &inputs[kInputs - 1];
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
    for (Index x = 0; x < grid.x; ++x) next[x * kInputs] = closeness[nearest[x]];
    if (y + 1 < grid.y || z + 1 < grid.z) next += grid.x * kInputs;
  });
}

}  // namespace

Image<float> to_grid(Context& context, ImageView<const float> pixels, Shape grid) {
  const Shape shape = pixels.shape;
  const Weights columns(shape.x, grid.x);
  const Weights rows(shape.y, grid.y);
  const Weights slices(shape.z, grid.z);
  Image<float> flat({grid.x, grid.y, shape.z});
  parallel_for(context, shape.z, (1 << 15) / (shape.x * shape.y) + 1, [&](Range part) {
    std::vector<float> line(shape.x);
    for (Index row = part.begin * grid.y; row < part.end * grid.y; ++row) {
      std::ranges::fill(line, 0.0F);
      rows.add(row % grid.y, pixels.row(0, row / grid.y), pixels.row_stride, shape.x, line.data());
      float* out = flat.row(row);
      for (Index x = 0; x < grid.x; ++x) {
        const float* shares = &columns.shares[x * columns.taps];
        out[x] = std::inner_product(shares, shares + columns.taps, &line[columns.first[x]], 0.0F);
      }
    }
  });
  Image<float> cells(grid);
  for (Index z = 0; z < grid.z; ++z) slices.add(z, flat.data(), grid.x * grid.y, grid.x * grid.y, cells.row(0, z));
  return cells;
}

std::vector<Activation> features(const Image<float>& cells, std::span<const Voxel> seeds) {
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

  const std::array<Voxel, 1> middle{Voxel{grid.x / 2, grid.y / 2, grid.z / 2}};
  const auto table = tables(below, typical_level(levels, seeds.empty() ? middle : seeds));
  std::vector<Activation> inputs(count * kInputs);
  Activation* next = inputs.data();
  for (const Level level : levels) next = std::copy_n(table[level].data(), kInputs, next);
  if (!seeds.empty()) add_closeness(inputs, grid, seeds);
  return inputs;
}

}  // namespace biokern::tumor
