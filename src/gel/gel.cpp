#include "biokern/gel.hpp"

#include "core/fail.hpp"
#include "gel/backends.hpp"
#include "gel/inputs.hpp"
#include "gel/spots.hpp"
#include "gel/survey.hpp"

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

}  // namespace

Result detect(Context& context, ImageView<const float> image, const Options& options, const std::vector<Edit>& edits) {
  Result result{.settings = options};
  Options& settings = result.settings;
  biokern::validate(describe(settings));
  validate(image.shape);
  const Box region = options.region.value_or(Box::whole(image.shape));
  require_inside(region, image.shape, "region");
  const Image<float> densities =
      options.white ? optical_densities(context, image.crop(region), *options.white) : Image<float>();
  const ImageView<const float> values = options.white ? densities.view() : image.crop(region);

  const bool paper = options.method == Method::paper;
  settings.threshold = options.threshold.value_or(paper ? 3 : 5);
  settings.fit = options.fit && !paper;
  if (options.polarity == Polarity::automatic || !options.spot_sigma) settings = survey(context, values, settings);
  const Plan plan = plan_for(context, values, settings, edits, region);
  Detection detection = dispatch(
      context,
      {.cpu_seconds = (paper ? 4e-8 : 1.5e-7) * static_cast<double>(values.shape.size()), .input = values.memory},
      [&] { return (paper ? reference::detect_paper : reference::detect_best)(context, values, plan); },
      [&] { return (paper ? cpu::detect_paper : cpu::detect_best)(context, values, plan); },
      [&](auto& gpu) { return paper ? gpu::detect_paper(gpu, values, plan) : gpu::detect_best(gpu, values, plan); });
  result.spots = spots_of(detection, plan, region);
  result.labels =
      options.region ? embedded(context, detection.labels, region, image.shape) : std::move(detection.labels);
  result.labels.spacing_mm = image.spacing_mm;
  return result;
}

}  // namespace biokern::gel
