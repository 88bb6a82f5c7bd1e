#include "tumor/energy.hpp"

#include <limits>

#include "core/fail.hpp"
#include "maxflow/backends.hpp"
#include "maxflow/neighbours.hpp"
#include "ops/gaussian.hpp"
#include "tumor/appearance.hpp"
#include "tumor/hints.hpp"

namespace biokern::tumor {
namespace {

/// The capacity of an edge of weight 1.
constexpr double kUnit = 1024;

/// What a preset expects. Radii are 1 on the box's inscribed ellipsoid.
struct Tuning {
  /// For a box of radius kTunedRadius; it falls with the radius, so that magnifying a scan changes nothing.
  double region_weight;
  double box_weight;
  /// The radius at which the box favours neither side.
  double neutral;
  /// The radius within which voxels are taken as samples of the tumour.
  double core;
};
constexpr double kTunedRadius = 25;
/// Beyond this radius, in the box's corners, voxels are samples of the background.
constexpr double kOutside = 1.05;
/// The share of its weight that an edge keeps at any contrast, and sigma over the usual contrast of neighbours.
constexpr double kEdgeFloor = 0.2;
constexpr double kSigmaFactor = 1.5;
/// A stroke's pull exists to overrule the box, so it is measured in box weights.
constexpr double kPullPerHint = 1.0 / 128;

Tuning tuning(Preset preset, bool volume) {
  if (preset == Preset::brain) return volume ? Tuning{0.3, 3, 0.8, 0.35} : Tuning{1, 3, 0.82, 0.5};
  return volume ? Tuning{0.25, 8, 0.8, 0.5} : Tuning{0.4, 12, 0.82, 0.55};
}

Options with_defaults(Options options, Shape shape, bool boxed) {
  const bool volume = shape.z > 1;
  const bool paper = options.method == Method::paper;
  const Tuning tuned = tuning(options.preset, volume);
  const double size = boxed ? kTunedRadius / box_radius(shape) : 1;
  options.region_weight = options.region_weight.value_or(paper ? 1 : tuned.region_weight * size);
  options.box_weight = boxed ? options.box_weight.value_or(paper ? 0 : tuned.box_weight) : 0;
  options.blur = options.blur.value_or(paper ? 0 : 1.2);
  const int neighbours = *(options.neighbours = options.neighbours.value_or(volume ? 6 : paper ? 4 : 8));
  if (volume ? !maxflow::is_volume(neighbours) : neighbours != 4 && neighbours != 8) {
    refuse("neighbours is {} but the box is {}; use {}", neighbours, to_string(shape),
           volume ? "6 or 26 in a volume" : "4 or 8 in one slice");
  }
  return options;
}

Taps gaussian(double sigma, Index size) {
  Taps taps;
  taps.radius = size > 1 ? static_cast<int>(std::min<double>(3 * sigma + 0.5, Taps::kMostRadius)) : 0;
  std::ranges::copy(ops::bell(sigma, taps.radius), std::begin(taps.weight));
  return taps;
}

Vector3 stroke_centre(const Image<Hint>& hints) {
  const Shape shape = hints.shape();
  std::array<Index, 3> sum{};
  const std::vector<Index> seeds = marked(hints, kObject);
  const auto count = static_cast<double>(seeds.size());
  for (const Index i : seeds) {
    sum = {sum[0] + i % shape.x, sum[1] + i / shape.x % shape.y, sum[2] + i / (shape.x * shape.y)};
  }
  return {sum[0] / count, sum[1] / count, sum[2] / count};
}

/// One axis of the expected ellipsoid. Boxes are seldom centred, so it leans a little towards the stroke.
std::vector<float> squared_radii(Index size, double stroke) {
  const double half = static_cast<double>(size) / 2;
  const double middle = half - 0.5;
  const double lean = std::clamp(0.6 * (stroke - middle), -0.15 * half, 0.15 * half);
  std::vector<float> table(size);
  for (Index i = 0; i < size; ++i) {
    const double radius = (static_cast<double>(i) - middle - lean) / (half - std::abs(lean) / 2);
    table[i] = static_cast<float>(radius * radius);
  }
  return table;
}

/// The total of 1 / length over the edges that cross a unit of surface square to x.
double edge_density(int neighbours) {
  double sum = 0;
  for (const maxflow::Offset move : maxflow::offsets(neighbours))
    sum += std::abs(move.x) / std::hypot(move.x, move.y, move.z);
  return sum;
}

}  // namespace

Vector3 relative_spacing(const Spacing& spacing_mm) {
  const auto ratio = [&](std::optional<double> other) { return other && spacing_mm.x ? *other / *spacing_mm.x : 1; };
  return {1, ratio(spacing_mm.y), ratio(spacing_mm.z)};
}

Energy::Energy(Context& context, ImageView<const float> pixels, const Image<Hint>& hints, bool boxed,
               const Options& options)
    : shape_(pixels.shape),
      spacing_(relative_spacing(pixels.spacing_mm)),
      boxed_(boxed),
      settings_(with_defaults(options, shape_, boxed)) {
  const Vector3 centre = stroke_centre(hints);
  squared_radii_ = {squared_radii(shape_.x, centre[0]), squared_radii(shape_.y, centre[1]),
                    squared_radii(shape_.z, centre[2])};
  dispatch(
      context, {maxflow::cpu_seconds(shape_, *settings_.neighbours), pixels.memory},
      [&] { learn(reference::make_builder(), pixels, hints); },
      [&] { learn(cpu::make_builder(context), pixels, hints); },
      [&](auto& gpu) { learn(gpu::make_builder(gpu), pixels, hints); });
}

Radii Energy::radii() const {
  const bool sampled = boxed_ && settings_.method == Method::best;
  const double core = tuning(settings_.preset, shape_.z > 1).core;
  return {squared_radii_[0].data(), squared_radii_[1].data(), squared_radii_[2].data(),
          sampled ? static_cast<float>(core * core) : 0,
          sampled ? static_cast<float>(kOutside * kOutside) : std::numeric_limits<float>::max()};
}

void Energy::learn(std::unique_ptr<Builder> builder, ImageView<const float> pixels, const Image<Hint>& hints) {
  builder_ = std::move(builder);
  const double blur = *settings_.blur;
  const Census census = builder_->survey(
      pixels,
      {gaussian(blur, shape_.x), gaussian(blur / spacing_[1], shape_.y), gaussian(blur / spacing_[2], shape_.z)}, hints,
      radii());
  window_ = settings_.method == Method::paper ? Window{} : central_window(census);
  const std::vector<double> odds = log_odds(census, window_, settings_.method);
  evidence_.resize(kLevels);
  std::ranges::transform(odds, evidence_.begin(),
                         [&](double value) { return static_cast<Capacity>(kUnit * *settings_.region_weight * value); });
  learn_edges(census);
}

void Energy::learn_edges(const Census& census) {
  const bool paper = settings_.method == Method::paper;
  const double scale = level_scale(census.low, census.high);
  // The squared sigma, in levels, of a step within a slice, and how many times greater it is for a step across.
  double within = paper ? level_variance(census) : 0;
  double across = 1;
  if (!paper) {
    const auto sums = builder_->roughness(window_);
    const auto edges = [&](int axis) { return maxflow::tails(shape_, maxflow::step(6, axis)).shape().size(); };
    const double usual = static_cast<double>(sums[0] + sums[1]) / std::max<Index>(1, edges(0) + edges(1));
    within = kSigmaFactor * kSigmaFactor * usual;
    if (usual > 0) across = static_cast<double>(sums[2]) / std::max<Index>(1, edges(2)) / usual;
  }
  if (settings_.sigma) within = std::pow(*settings_.sigma * scale, 2);
  if (!settings_.sigma && within > 0) settings_.sigma = std::sqrt(within) / scale;

  const double floor = paper ? 0 : kEdgeFloor;
  const double density = paper ? 1 : edge_density(shape_.z > 1 ? 6 : 8) / edge_density(*settings_.neighbours);
  edge_tables_.clear();
  for (const maxflow::Offset move : maxflow::offsets(*settings_.neighbours)) {
    const double length = std::max(1e-3, std::hypot(move.x * spacing_[0], move.y * spacing_[1], move.z * spacing_[2]));
    const double variance = within * (paper ? 1 : move.x * move.x + move.y * move.y + across * move.z);
    const double full = kUnit * density / length;
    const auto weight = [&](double likeness) {
      return static_cast<Capacity>(std::lround(full * (floor + (1 - floor) * likeness)));
    };
    auto& table = edge_tables_.emplace_back(kLevels, weight(0));
    for (int contrast = 0; contrast < kLevels; ++contrast) {
      table[contrast] = weight(std::exp(-0.5 * contrast * contrast / std::max(variance, 1e-9)));
      if (table[contrast] == table.back()) break;
    }
  }
}

Image<Capacity> Energy::terminals(const Image<Hint>& hints) const {
  Capacity fixed = 1;
  for (const auto& table : edge_tables_) fixed += 2 * table.front();
  const double weight = kUnit * *settings_.region_weight;
  return builder_->terminals(
      hints, {evidence_.data(), static_cast<float>(weight * *settings_.box_weight),
              static_cast<float>(tuning(settings_.preset, shape_.z > 1).neutral),
              static_cast<Capacity>(std::lround(weight * *settings_.box_weight * kPullPerHint)), fixed});
}

maxflow::Graph<Capacity> Energy::graph(const Image<Hint>& hints) const {
  maxflow::Graph<Capacity> graph{*settings_.neighbours, terminals(hints), {}, {}};
  const std::vector<maxflow::Offset> moves = maxflow::offsets(graph.neighbours);
  for (std::size_t k = 0; k < moves.size(); ++k)
    graph.forward.push_back(builder_->edges(moves[k], window_, edge_tables_[k]));
  return graph;
}

}  // namespace biokern::tumor
