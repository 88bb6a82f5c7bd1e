#include "tumor/evidence.hpp"

namespace biokern::tumor {
namespace {

/// The second look leaves this share of the lesion's width on each side.
constexpr double kMargin = 0.25;

/// The place, among `cells` cells inside a border, of the point `index` of a line on which they cover `region`.
std::int32_t place_of(double index, Range region, Index cells) {
  const double share = (index + 0.5 - static_cast<double>(region.begin)) / static_cast<double>(region.size());
  if (share < 0 || share > 1) return 0;
  const auto count = static_cast<double>(cells);
  return static_cast<std::int32_t>(std::lround(kPlaceUnit * std::clamp(share * count + 0.5, 1.0, count)));
}

/// Mixes `share` of the first look, which covers the box, into the second, which covers `region`. Returns one
/// minus the Dice between their outlines.
double blend(Image<Odds>& second, const Box& region, const Image<Odds>& first, Shape box, double share) {
  const Shape grid = second.shape();
  const Transform to_voxels = cells_to_voxels(grid, region);
  std::array<std::vector<std::int32_t>, 3> places;
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = sizes_of(grid)[axis];
    for (Index i = 0; i < cells; ++i) {
      const double voxel = to_voxels.origin[axis] + to_voxels.steps[axis][axis] * static_cast<double>(i);
      places[axis].push_back(place_of(voxel, {0, sizes_of(box)[axis]}, cells));
    }
  }
  const OddsMap map(first, Box::whole(box), box);
  const OddsField field{map.cells.data(), map.cells.shape(), places[0].data(), places[1].data(), places[2].data()};
  const auto weight = static_cast<int>(256 * share);
  std::vector<std::int32_t> line(grid.x + 2);
  int marked = 0;
  int shared = 0;
  maxflow::for_each_node({{0, 1}, {0, grid.y}, {0, grid.z}}, [&](Index, Index y, Index z) {
    field.fill_line(y, z, line.data());
    Odds* row = second.row(y, z);
    for (Index x = 0; x < grid.x; ++x) {
      const std::int32_t* pair = &line[places[0][x] / kPlaceUnit];
      const int wide = mix_odds(pair[0], pair[1], places[0][x]);
      marked += (wide > 0 ? 1 : 0) + (row[x] > 0 ? 1 : 0);
      shared += std::min<int>(wide, row[x]) > 0 ? 1 : 0;
      row[x] = static_cast<Odds>((wide * weight + row[x] * (256 - weight)) >> 8);
    }
  });
  return 1 - 2.0 * shared / std::max(marked, 1);
}

Voxel voxel_of(const Voxel& cell, Shape grid, const Box& region) {
  const auto along = [](Index i, Index cells, Range range) {
    return range.begin + (2 * i + 1) * range.size() / (2 * cells);
  };
  return {along(cell[0], grid.x, region.x), along(cell[1], grid.y, region.y), along(cell[2], grid.z, region.z)};
}

/// Around what the first look found, and all seeds.
Box fitted_box(const Box& cells, Shape grid, Shape box, std::span<const Voxel> seeds) {
  Span span = Span::of(cells).moved(cells_to_voxels(grid, Box::whole(box)));
  for (const Voxel& seed : seeds) {
    for (int i = 0; i < 3; ++i) {
      span.low[i] = std::min(span.low[i], static_cast<double>(seed[i]) - 0.5);
      span.high[i] = std::max(span.high[i], static_cast<double>(seed[i]) + 0.5);
    }
  }
  return span.widened(kMargin).voxels(box);
}

}  // namespace

OddsMap::OddsMap(const Image<Odds>& odds, const Box& region, Shape box)
    : cells({odds.shape().x + 2, odds.shape().y + 2, odds.shape().z + 2}, -kMostOdds), box_(box) {
  const Shape grid = odds.shape();
  maxflow::for_each_node({{0, 1}, {0, grid.y}, {0, grid.z}}, [&](Index, Index y, Index z) {
    std::copy_n(odds.row(y, z), grid.x, &cells(1, y + 1, z + 1));
  });
  for (int axis = 0; axis < 3; ++axis) {
    for (Index i = 0; i < sizes_of(box)[axis]; ++i)
      places.push_back(place_of(static_cast<double>(i), ranges_of(region)[axis], sizes_of(grid)[axis]));
  }
}

OddsField OddsMap::field() const {
  return {cells.data(), cells.shape(), places.data(), places.data() + box_.x, places.data() + box_.x + box_.y};
}

Evidence weigh_evidence(Context& context, std::span<const ImageView<const float>> channels,
                        std::span<const Voxel> seeds, const Options& options) {
  std::optional<double> box_weight = options.box_weight;
  const Shape box = channels.front().shape;
  const Network& net = network(box.z > 1);
  Box region = Box::whole(box);
  std::vector<Voxel> cells = seed_cells(seeds, region, net.grid);
  Look seen = look(context, net, {channels, region, cells});
  Outline outline = outline_of(seen.odds, cells);
  double disagreement = 1;
  if (outline.bounds) {
    const std::array<Voxel, 1> peak{voxel_of(outline.peak, net.grid, region)};
    region = fitted_box(*outline.bounds, net.grid, box, seeds);
    cells = seed_cells(seeds.empty() ? peak : seeds, region, net.grid);
    Look closer = look(context, net, {channels, region, cells, true});
    // The wider the box, the coarser the first look.
    const double filled = static_cast<double>(region.x.size() * region.y.size()) / static_cast<double>(box.x * box.y);
    box_weight = box_weight.value_or(filled);
    const double share = *box_weight / (1 + *box_weight);
    disagreement = std::sqrt(filled) * blend(closer.odds, region, seen.odds, box, share);
    seen = {std::move(closer.odds), (closer.presence + seen.presence) / 2};
    outline = outline_of(seen.odds, cells);
  }
  const double cell_area =
      static_cast<double>(region.x.size() * region.y.size()) / static_cast<double>(net.grid.x * net.grid.y);
  return {{seen.odds, region, box},
          std::sqrt(cell_area),
          voxel_of(outline.peak, net.grid, region),
          probability(seen.presence),
          std::min(1.0, outline.doubt / 2 + disagreement),
          box_weight.value_or(1),
          options.preset == Preset::brain ? std::optional(Tones(to_grid(context, channels.front().crop(region), net.grid), seen.odds, outline.mask)) : std::nullopt};
}

}  // namespace biokern::tumor
