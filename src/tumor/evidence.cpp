#include "tumor/evidence.hpp"

namespace biokern::tumor {
namespace {

/// A later look leaves this share of the lesion's width on each side, and some pixels. In a volume it is snug, since
/// the network takes a faint lesion to be as large as its box suggests. Slices and ragged lesions do better with room.
constexpr double kSnugMargin = 0.05;
constexpr double kSnugPixels = 2.5;
constexpr double kRoomyMargin = 0.25;
/// A snug look that finds less than this share of the one before it is followed by another.
constexpr double kSteady = 0.85;
constexpr int kMostLooks = 4;
/// The network for large regions can take a lesion for an organ, and its core for the lesion. Where it hesitates, the
/// other one is believed if it is twice as sure of a much larger body, of under 500 mL.
constexpr double kHesitant = 0.15;
constexpr double kCore = 0.6;
constexpr double kLeastOrganMm3 = 5e5;
/// The last look's share in whether there is a lesion: it is aimed at the likeliest blob, even in healthy tissue.
constexpr double kLaterSay = 0.2;

/// People draw well inside a lesion, so its odds rise until all seeds have these, though by no more than kMostRise. A
/// seed below kStrayOdds lies in something else.
constexpr int kSeedOdds = 2 * kOddsUnit;
constexpr int kMostRise = 3 * kOddsUnit / 2;
constexpr int kStrayOdds = -2 * kOddsUnit;
/// Seeds that fill more of a lesion than this are no stroke, and may reach its very edge.
constexpr double kPainted = 0.3;

/// The place, among `cells` cells inside a border, of the point `index` of a line on which they cover `region`.
std::int32_t place_of(double index, Range region, Index cells) {
  const double share = (index + 0.5 - static_cast<double>(region.begin)) / static_cast<double>(region.size());
  if (share < 0 || share > 1) return 0;
  const auto count = static_cast<double>(cells);
  return static_cast<std::int32_t>(std::lround(kPlaceUnit * std::clamp(share * count + 0.5, 1.0, count)));
}

/// One look, and the region that it covers.
struct View {
  Look seen;
  Box region;
  std::vector<Voxel> seeds;
  bool mirrored = false;

  /// The voxels that look like lesion.
  [[nodiscard]] double volume() const {
    int cells = 0;
    for (const Odds odds : seen.odds) cells += odds > 0 ? 1 : 0;
    return cells * static_cast<double>(region.shape().size()) / static_cast<double>(seen.odds.size());
  }
  [[nodiscard]] double section() const { return static_cast<double>(region.x.size() * region.y.size()); }
};

class Observer {
 public:
  Observer(Context& context, std::span<const ImageView<const float>> channels)
      : context_(context), channels_(channels), plain_(network(channels.front().shape.z > 1)) {}

  [[nodiscard]] View view_of(const Box& region, std::span<const Voxel> seeds, bool mirrored = false) const {
    std::vector<Voxel> cells = seed_cells(seeds, region, plain_.grid);
    Look seen = look(context_, suited(region), {channels_, region, cells, mirrored});
    return {std::move(seen), region, std::move(cells), mirrored};
  }

  /// Replaces a view of what may be a core with one of the whole lesion, and then expects no organ again.
  bool reconsider(View& view) {
    if (&suited(view.region) == &plain_) return false;
    View other{look(context_, plain_, {channels_, view.region, view.seeds, view.mirrored}), view.region, view.seeds,
               view.mirrored};
    const auto doubt = [](const View& of) { return outline_of(of.seen.odds, of.seeds).doubt; };
    is_plain_ = view.volume() < kCore * other.volume() && 2 * doubt(other) < doubt(view) &&
                other.volume() * voxel_mm3(channels_.front().spacing_mm) < kLeastOrganMm3;
    if (is_plain_) view = std::move(other);
    return is_plain_;
  }

 private:
  [[nodiscard]] const Network& suited(const Box& region) const {
    return is_plain_ ? plain_ : network_for(region.shape(), channels_.front().spacing_mm, plain_.grid.z > 1);
  }

  Context& context_;
  std::span<const ImageView<const float>> channels_;
  const Network& plain_;
  bool is_plain_ = false;
};

/// Mixes `share` of an earlier look into a later one. Returns one minus the Dice between their outlines.
double blend(View& later, const View& earlier, double share) {
  const Shape grid = later.seen.odds.shape();
  const Transform to_voxels = cells_to_voxels(grid, later.region);
  std::array<std::vector<std::int32_t>, 3> places;
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = sizes_of(grid)[axis];
    for (Index i = 0; i < cells; ++i) {
      const double voxel = to_voxels.origin[axis] + to_voxels.steps[axis][axis] * static_cast<double>(i);
      places[axis].push_back(place_of(voxel, ranges_of(earlier.region)[axis], cells));
    }
  }
  const OddsMap map(earlier.seen.odds, earlier.region, {});
  const OddsField field{map.cells.data(), map.cells.shape(), places[0].data(), places[1].data(), places[2].data()};
  const auto weight = static_cast<int>(256 * share);
  std::vector<std::int32_t> line(grid.x + 2);
  int marked = 0;
  int shared = 0;
  maxflow::for_each_node({{0, 1}, {0, grid.y}, {0, grid.z}}, [&](Index, Index y, Index z) {
    field.fill_line(y, z, line.data());
    Odds* row = later.seen.odds.row(y, z);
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

/// Where a cell is hardly more than a pixel, no stroke can keep away from the edge, and it says nothing of the size.
void rise_to_seeds(View& view, double cell_width) {
  int least = kSeedOdds;
  for (const auto& [x, y, z] : view.seeds) {
    if (view.seen.odds(x, y, z) > kStrayOdds) least = std::min<int>(least, view.seen.odds(x, y, z));
  }
  const auto rise = static_cast<int>(std::min(kSeedOdds - least, kMostRise) * std::clamp(cell_width - 1, 0.0, 1.0));
  for (Odds& odds : view.seen.odds) odds = static_cast<Odds>(std::min(odds + rise, kMostOdds));
}

Voxel voxel_of(const Voxel& cell, Shape grid, const Box& region) {
  const auto along = [](Index i, Index cells, Range range) {
    return range.begin + (2 * i + 1) * range.size() / (2 * cells);
  };
  return {along(cell[0], grid.x, region.x), along(cell[1], grid.y, region.y), along(cell[2], grid.z, region.z)};
}

/// Around the `cells` that a look found, and all seeds.
Span found_span(const View& view, const Box& cells, std::span<const Voxel> seeds) {
  Span span = Span::of(cells).moved(cells_to_voxels(view.seen.odds.shape(), view.region));
  for (const Voxel& seed : seeds) {
    for (int i = 0; i < 3; ++i) {
      span.low[i] = std::min(span.low[i], static_cast<double>(seed[i]) - 0.5);
      span.high[i] = std::max(span.high[i], static_cast<double>(seed[i]) + 0.5);
    }
  }
  return span;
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
  const Shape box = channels.front().shape;
  const Shape grid = network(box.z > 1).grid;
  Observer observer(context, channels);
  View last = observer.view_of(Box::whole(box), seeds);
  Outline found = outline_of(last.seen.odds, last.seeds);
  if (found.doubt > kHesitant && observer.reconsider(last)) found = outline_of(last.seen.odds, last.seeds);
  const double first_volume = last.volume();
  const double first_presence = last.seen.presence;

  const bool is_snug = box.z > 1 && options.preset == Preset::liver;
  const Vector3 steps = relative_spacing(channels.front().spacing_mm);
  const Vector3 slack{kSnugPixels, kSnugPixels / steps[1], kSnugPixels / steps[2]};
  std::optional<View> before;
  for (int looks = 2; found.bounds; ++looks) {
    const std::array<Voxel, 1> peak{voxel_of(found.peak, grid, last.region)};
    const Span span = found_span(last, *found.bounds, seeds);
    const Span fitted = is_snug ? span.widened(kSnugMargin, slack) : span.widened(kRoomyMargin);
    const std::span<const Voxel> shown = seeds.empty() ? peak : seeds;
    View next = observer.view_of(fitted.voxels(box), shown, looks % 2 == 0);
    if (next.volume() < kSteady * last.volume()) observer.reconsider(next);
    // A snug look that has jumped to a core is dropped.
    const bool has_jumped = is_snug && next.volume() < kCore * last.volume();
    if (has_jumped && before) break;
    if (has_jumped) next = observer.view_of(span.widened(kRoomyMargin).voxels(box), shown, true);
    before = std::exchange(last, std::move(next));
    if (!is_snug || has_jumped || looks == kMostLooks || last.volume() >= kSteady * before->volume()) break;
    found = outline_of(last.seen.odds, last.seeds);
  }
  double box_weight = options.box_weight.value_or(1);
  double disagreement = 1;
  if (before) {
    // The wider a box, the coarser the look at it.
    box_weight = options.box_weight.value_or(std::min(last.section() / before->section(), 1.0));
    const double loss = (first_volume - last.volume()) / (first_volume + last.volume());
    disagreement = std::max(loss, blend(last, *before, box_weight / (1 + box_weight)));
  }
  const double cell_width = std::sqrt(last.section() / static_cast<double>(grid.x * grid.y));
  const bool is_painted = static_cast<double>(seeds.size()) > kPainted * last.volume();
  if (!seeds.empty() && !is_painted) rise_to_seeds(last, cell_width);
  const Image<Odds>& odds = last.seen.odds;
  const Outline outline = outline_of(odds, last.seeds);
  Evidence evidence{{odds, last.region, box},
                    cell_width,
                    voxel_of(outline.peak, grid, last.region),
                    probability(std::lerp(first_presence, last.seen.presence, kLaterSay)),
                    std::min(1.0, outline.doubt / 2 + disagreement),
                    box_weight,
                    is_painted};
  if (options.preset == Preset::brain)
    evidence.tones.emplace(to_grid(context, channels.front().crop(last.region), grid), odds, outline.mask);
  return evidence;
}

}  // namespace biokern::tumor
