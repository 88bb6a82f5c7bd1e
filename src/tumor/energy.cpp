#include "tumor/energy.hpp"

#include "core/fail.hpp"
#include "maxflow/backends.hpp"
#include "maxflow/neighbours.hpp"
#include "ops/gaussian.hpp"
#include "tumor/appearance.hpp"

namespace biokern::tumor {
namespace {

/// The capacity of an edge of weight 1.
constexpr double kUnit = 1024;

/// The share of its weight that an edge keeps at any contrast, and sigma over the usual contrast of neighbours.
constexpr double kEdgeFloor = 0.2;
constexpr double kSigmaFactor = 1.5;

Options with_defaults(Options options, Shape shape, const Evidence* evidence) {
  const bool volume = shape.z > 1;
  const bool paper = evidence == nullptr;
  if (paper) {
    options.region_weight = options.region_weight.value_or(1);
    options.box_weight = 0;
  } else {
    // The cut may then move the network's outline by part of a cell, however large the cells are.
    const double for_each_cell = (volume ? 4 : 2);
    options.region_weight = options.region_weight.value_or(std::min(for_each_cell / evidence->cell_width, 100.0));
    options.box_weight = evidence->box_weight;
  }
  options.blur = options.blur.value_or(paper ? 0 : std::min(1.2, 0.6 * evidence->cell_width));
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

Energy::Energy(Context& context, ImageView<const float> pixels, const Image<Hint>& hints, const Evidence* evidence,
               const Options& options)
    : shape_(pixels.shape),
      spacing_(relative_spacing(pixels.spacing_mm)),
      evidence_(evidence),
      settings_(with_defaults(options, shape_, evidence)) {
  dispatch(
      context, {maxflow::cpu_seconds(shape_, *settings_.neighbours), pixels.memory},
      [&] { learn(reference::make_builder(), pixels, hints); },
      [&] { learn(cpu::make_builder(context), pixels, hints); },
      [&](auto& gpu) { learn(gpu::make_builder(gpu), pixels, hints); });
}

void Energy::learn(std::unique_ptr<Builder> builder, ImageView<const float> pixels, const Image<Hint>& hints) {
  builder_ = std::move(builder);
  const double blur = *settings_.blur;
  const Census census = builder_->survey(
      pixels,
      {gaussian(blur, shape_.x), gaussian(blur / spacing_[1], shape_.y), gaussian(blur / spacing_[2], shape_.z)},
      hints);
  const auto add_level = [&](double odds) {
    by_level_.push_back(static_cast<Capacity>(kUnit * *settings_.region_weight * odds));
  };
  if (evidence_ != nullptr) {
    window_ = central_window(census);
    const double step = (static_cast<double>(census.high) - census.low) / kLevels;
    for (int level = 0; evidence_->tones && level < kLevels; ++level)
      add_level(evidence_->tones->at(census.low + (level + 0.5) * step));
  } else {
    std::ranges::for_each(log_odds(census), add_level);
  }
  learn_edges(census);
}

void Energy::learn_edges(const Census& census) {
  const bool paper = evidence_ == nullptr;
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
  if (evidence_ == nullptr) return builder_->terminals(hints, {by_level_.data(), {}, 0, fixed});
  const auto gain = static_cast<Capacity>(std::lround(16 * kUnit / kOddsUnit * *settings_.region_weight));
  return builder_->terminals(hints,
                             {by_level_.empty() ? nullptr : by_level_.data(), evidence_->odds.field(), gain, fixed});
}

maxflow::Graph<Capacity> Energy::graph(const Image<Hint>& hints) const {
  maxflow::Graph<Capacity> graph{*settings_.neighbours, terminals(hints), {}, {}};
  const std::vector<maxflow::Offset> moves = maxflow::offsets(graph.neighbours);
  for (std::size_t k = 0; k < moves.size(); ++k)
    graph.forward.push_back(builder_->edges(moves[k], window_, edge_tables_[k]));
  return graph;
}

}  // namespace biokern::tumor
