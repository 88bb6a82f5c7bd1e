#include "gel/compare/measure.hpp"

#include "core/parallel.hpp"
#include "core/quantile.hpp"

namespace biokern::gel {
namespace {

std::vector<Model> models_of(const std::vector<Spot>& spots) {
  std::vector<Model> models(spots.size());
  std::ranges::transform(spots, models.begin(), [](const Spot& spot) {
    return Model{static_cast<float>(spot.x),         static_cast<float>(spot.y),      static_cast<float>(spot.sigma_x),
                 static_cast<float>(spot.sigma_y),   static_cast<float>(spot.height), INFINITY,
                 static_cast<float>(spot.background)};
  });
  return models;
}

Frame frame_of(const Spot& spot, const Warp& warp) {
  const Point centre = warp({spot.x, spot.y});
  const auto from = [](Point start, Point end) {
    return std::array{static_cast<float>(end.x - start.x), static_cast<float>(end.y - start.y)};
  };
  return {from({}, centre), from(centre, warp({spot.x + spot.sigma_x, spot.y})),
          from(centre, warp({spot.x, spot.y + spot.sigma_y}))};
}

}  // namespace

Measurer::Measurer(Context& context, const Image<float>& fused, const std::vector<Spot>& spots)
    : context_(context), fused_(fused), spots_(spots), models_(models_of(spots)), neighbours_(models_) {}

std::vector<double> Measurer::measure(const Image<float>& original, Levels levels, const Warp& warp, Part& part) const {
  if (spots_.empty()) return {};
  const Readings readings = read_spots(context_, original, fused_, place(levels, warp));
  check_matches(readings.likenesses, levels, part);
  return volumes_of(readings.models, levels);
}

Placement Measurer::place(Levels levels, const Warp& warp) const {
  Placement placement{models_, std::vector<Frame>(spots_.size()), std::vector<Model>(spots_.size()), neighbours_,
                      levels};
  parallel_for(context_, std::ssize(spots_), 256, [&](Range some) {
    for (Index i = some.begin; i < some.end; ++i) {
      const auto [centre, across, down] = placement.frames[i] = frame_of(spots_[i], warp);
      const float seen = levels.range * models_[i].height;
      const auto flat = static_cast<float>(spots_[i].flat_share);
      // The two axes change places on a gel that was scanned on its side.
      placement.starts[i] = {centre[0],
                             centre[1],
                             std::hypot(across[0], down[0]),
                             std::hypot(across[1], down[1]),
                             seen / flat,
                             flat < 1 ? seen : INFINITY,
                             levels.median + levels.range * models_[i].ground};
    }
  });
  return placement;
}

std::vector<double> Measurer::volumes_of(const std::vector<Model>& fitted, Levels levels) const {
  std::vector<double> volumes;
  for (std::size_t i = 0; i < fitted.size(); ++i) {
    const Model& model = fitted[i];
    // The tails of real spots are not quite Gaussian, so a spot cannot be measured far below those of its neighbours:
    // what their fits take too much or leave over would pass for a change of many times.
    double tails = 0;
    for (const int k : neighbours_.of(i)) {
      const Model& other = fitted[k];
      const Model spread{other.x, other.y, std::hypot(other.sigma_x, model.sigma_x),
                         std::hypot(other.sigma_y, model.sigma_y)};
      tails += std::max(0.0, other.volume()) * model.overlap(other) * 2 * model.sigma_x * model.sigma_y /
               (spread.sigma_x * spread.sigma_y);
    }
    const double standard_error = 2 * std::sqrt(M_PI * model.sigma_x * model.sigma_y) * levels.noise;
    volumes.push_back(std::max(std::hypot(std::max(model.volume(), 0.0), 0.5 * tails), 3 * standard_error));
  }
  return volumes;
}

void Measurer::check_matches(const std::vector<Likeness>& likenesses, Levels levels, Part& part) const {
  std::vector<double> heights(spots_.size());
  std::ranges::transform(spots_, heights.begin(), &Spot::height);
  const double strong = std::max<double>(quantile(heights, 0.5), 5 * levels.noise / levels.range);

  // The strong spots vote, in cells that hold two of them on average.
  const Shape shape = fused_.shape();
  const double cell = std::sqrt(4.0 * static_cast<double>(shape.size()) / static_cast<double>(spots_.size()));
  Image<int> votes({static_cast<Index>(shape.x / cell) + 3, static_cast<Index>(shape.y / cell) + 3});
  const auto cell_of = [&](const Spot& spot) {
    return std::pair(static_cast<Index>(spot.x / cell) + 1, static_cast<Index>(spot.y / cell) + 1);
  };
  std::vector<double> distances;
  for (std::size_t i = 0; i < spots_.size(); ++i) {
    if (spots_[i].height < strong) continue;
    const auto [x, y] = cell_of(spots_[i]);
    const auto [correlation, shifted_correlation, shift_x, shift_y] = likenesses[i];
    for (int k = 0; k < 9; ++k)
      votes(x + k % 3 - 1, y + k / 3 - 1) += correlation > 0.6 && std::hypot(shift_x, shift_y) < 0.8 ? 1 : -1;
    if (shifted_correlation > 0.5)
      distances.push_back(std::hypot(shift_x * spots_[i].sigma_x, shift_y * spots_[i].sigma_y));
  }
  if (!distances.empty()) part.residual = quantile(distances, 0.5);
  for (std::size_t i = 0; i < spots_.size(); ++i) {
    const auto [x, y] = cell_of(spots_[i]);
    const auto [correlation, shifted_correlation, shift_x, shift_y] = likenesses[i];
    const bool astray = shifted_correlation > 0.8 && correlation < 0.7 && std::hypot(shift_x, shift_y) > 1;
    part.matched.push_back(!astray && votes(x, y) > -2);
  }
}

}  // namespace biokern::gel
