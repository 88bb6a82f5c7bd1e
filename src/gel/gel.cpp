#include "biokern/gel.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "gel/plan.hpp"
#include "gel/survey.hpp"
#include "ops/planes.hpp"

namespace biokern::gel {
namespace {

void validate(Shape shape) {
  constexpr Index kMostPixels = Index{1} << 31;
  constexpr Index kLongestSide = Index{1} << 18;
  if (shape.size() <= 0 || shape.z != 1) refuse("the image is {} but a gel is one slice with pixels", to_string(shape));
  if (shape.size() >= kMostPixels || std::max(shape.x, shape.y) > kLongestSide) {
    refuse("the image is {} but the detector takes under {} pixels, {} a side; bin it", to_string(shape), kMostPixels,
           kLongestSide);
  }
}

Plan plan_for(const Options& settings) {
  const double sigma = *settings.spot_sigma;
  return {.polarity = settings.polarity,
          .taps = ops::gaussian_taps(std::max(0.7, 0.35 * sigma)),
          .ground_radius = std::llround(6 * sigma),
          .peak_radius = std::llround(std::max(2.0, sigma)),
          .min_height = settings.min_height};
}

Spot measure(const Sums& sums, const Detection& detection) {
  const auto area = static_cast<double>(sums.area);
  const auto weight = static_cast<double>(sums.weight);
  const double gain = detection.quantiser.gain;
  const double ground = static_cast<double>(sums.ground) / area + detection.floor.residual;
  return {.x = static_cast<double>(sums.weight_x) / weight,
          .y = static_cast<double>(sums.weight_y) / weight,
          .area = static_cast<Index>(sums.area),
          .height = std::max(0.0, static_cast<double>(sums.peak) - detection.floor.residual) / std::abs(gain),
          .volume = std::max(0.0, static_cast<double>(sums.raw) - ground * area) / std::abs(gain),
          .background = detection.quantiser.origin + ground / gain,
          .saturated = sums.at_top_level >= 4};
}

}  // namespace

Result detect(Context& context, ImageView<const float> image, const Options& options) {
  Result result{.settings = options};
  biokern::validate(describe(result.settings));
  validate(image.shape);
  if (options.polarity == Polarity::automatic || !options.spot_sigma) {
    Image<float> copy;
    result.settings = survey(context, on_host(context, image, copy), options);
  }
  const Plan plan = plan_for(result.settings);
  Detection detection = dispatch(
      context, {.cpu_seconds = 3e-8 * static_cast<double>(image.shape.size()), .input = image.memory},
      [&] { return detect_reference(context, image, plan); }, [&] { return detect_cpu(context, image, plan); },
      [&](auto& gpu) { return detect_cuda(gpu, image, plan); });
  for (const Sums& sums : detection.sums) result.spots.push_back(measure(sums, detection));
  result.labels = std::move(detection.labels);
  result.labels.spacing_mm = image.spacing_mm;
  return result;
}

Table to_table(const std::vector<Spot>& spots) {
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
  table.add("saturated", spots, &Spot::saturated);
  return table;
}

}  // namespace biokern::gel
