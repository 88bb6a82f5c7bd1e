#include "gel/spots.hpp"

#include <numeric>

namespace biokern::gel {
namespace {

/// What the sums over an outline say, in the form of a fit's model.
Model unfitted(const Sums& sums, const Detection& detection, const Plan& plan) {
  const auto weight = static_cast<double>(sums.weight);
  return {.x = static_cast<float>(static_cast<double>(sums.weight_x) / weight),
          .y = static_cast<float>(static_cast<double>(sums.weight_y) / weight),
          .sigma_x = static_cast<float>(plan.spot_sigma),
          .sigma_y = static_cast<float>(plan.spot_sigma),
          .height = std::max(0.F, static_cast<float>(sums.peak) - static_cast<float>(detection.floor.residual)),
          .ground = static_cast<float>(static_cast<double>(sums.ground) / static_cast<double>(sums.area) +
                                       detection.floor.residual)};
}

}  // namespace

std::vector<Spot> spots_of(const Detection& detection, const Plan& plan, const Box& region) {
  // A fit that has left the image follows a ramp at its edge, and its volume was never seen.
  const auto is_fitted = [&](std::size_t i) {
    const auto is_within = [](float place, Range range) {
      return place >= -0.5 && place <= static_cast<double>(range.size()) - 0.5;
    };
    return i < detection.models.size() && is_within(detection.models[i].x, region.x) &&
           is_within(detection.models[i].y, region.y);
  };
  std::vector<Model> models(detection.sums.size());
  for (std::size_t i = 0; i < models.size(); ++i)
    models[i] = is_fitted(i) ? detection.models[i] : unfitted(detection.sums[i], detection, plan);
  const Neighbours neighbours(models);
  const double gain = detection.quantiser.gain;
  const double unit = gain == 0 ? 0 : 1 / std::abs(gain);
  std::vector<Spot> spots;
  spots.reserve(models.size());
  for (std::size_t i = 0; i < models.size(); ++i) {
    const Model& model = models[i];
    const Sums& sums = detection.sums[i];
    const double height = model.height * model.flat_share();
    const double summed =
        static_cast<double>(sums.raw - std::min(sums.raw, sums.ground + sums.area * detection.floor.residual));
    const auto touches = [&](int other) {
      const float across = (models[other].x - model.x) / (models[other].sigma_x + model.sigma_x);
      const float down = (models[other].y - model.y) / (models[other].sigma_y + model.sigma_y);
      return across * across + down * down < 4;
    };
    const auto near_end = [](double place, double sigma, Range range) {
      return std::min(place, static_cast<double>(range.size() - 1) - place) < 2 * sigma;
    };
    spots.push_back({.x = model.x + static_cast<double>(region.x.begin),
                     .y = model.y + static_cast<double>(region.y.begin),
                     .area = static_cast<Index>(sums.area),
                     .height = height * unit,
                     .volume = (is_fitted(i) ? model.volume() : summed) * unit,
                     .background = detection.quantiser.origin + std::copysign(unit, gain) * model.ground,
                     .signal_to_noise = height / (detection.noise > 0 ? detection.noise : detection.floor.sigma),
                     .sigma_x = plan.fit ? model.sigma_x : NAN,
                     .sigma_y = plan.fit ? model.sigma_y : NAN,
                     .flat_share = plan.fit ? model.flat_share() : NAN,
                     .saturated = sums.at_top_level >= 4 || model.flat_share() < 0.85,
                     .overlapping = std::ranges::any_of(neighbours.of(i), touches),
                     .at_edge = (plan.fit && !is_fitted(i)) || near_end(model.x, model.sigma_x, region.x) ||
                                near_end(model.y, model.sigma_y, region.y)});
  }
  return spots;
}

Table to_table(const Result& result) {
  const std::vector<Spot>& spots = result.spots;
  const double total = std::transform_reduce(spots.begin(), spots.end(), 0.0, std::plus(), std::mem_fn(&Spot::volume));
  Table table;
  table.add("id", spots, [&](const Spot& spot) { return &spot - spots.data() + 1; });
  table.add("x", spots, &Spot::x);
  table.add("y", spots, &Spot::y);
  table.add("area", spots, &Spot::area);
  table.add("height", spots, &Spot::height);
  table.add("volume", spots, &Spot::volume);
  table.add("percent_volume", spots, [&](const Spot& spot) { return 100 * spot.volume / total; });
  table.add("background", spots, &Spot::background);
  table.add("signal_to_noise", spots, &Spot::signal_to_noise);
  table.add("sigma_x", spots, &Spot::sigma_x);
  table.add("sigma_y", spots, &Spot::sigma_y);
  table.add("saturated", spots, &Spot::saturated);
  table.add("overlapping", spots, &Spot::overlapping);
  table.add("at_edge", spots, &Spot::at_edge);
  return table;
}

}  // namespace biokern::gel
