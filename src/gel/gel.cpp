#include "biokern/gel.hpp"

#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "gel/backends.hpp"
#include "gel/blemishes.hpp"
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
  const Box region = options.region ? *options.region : within_margins(context, image);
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
  // Spots that fill little of the image's range may have lost their levels to a hot pixel.
  if (std::ranges::none_of(detection.sums, [](const Sums& sums) { return sums.peak > ops::kTopLevel / 6; })) {
    Image<float> mended = host_copy(context, image);
    if (const Index count = mend_hot_pixels(mended); count > 0) {
      if (image.memory == Memory::device)
        refuse("the image has {} hot pixels, far outside the others' range; replace them, or pass it on the host",
               count);
      context.warn(
          {"hot_pixels", "",
           say("{} hot pixels, far outside the others' range, were replaced by their neighbours' median", count)});
      mended.spacing_mm = image.spacing_mm;
      return detect(context, mended, options, edits);
    }
  }
  result.spots = spots_of(detection, plan, region);
  result.labels = region != Box::whole(image.shape) ? embedded(context, detection.labels, region, image.shape)
                                                    : std::move(detection.labels);
  result.labels.spacing_mm = image.spacing_mm;
  return result;
}

}  // namespace biokern::gel
