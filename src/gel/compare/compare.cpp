// Aligns and fuses the images, detects once, and measures those spots on every original.
#include "biokern/gel/compare.hpp"

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/quantile.hpp"
#include "gel/backends.hpp"
#include "gel/blemishes.hpp"
#include "gel/inputs.hpp"
#include "gel/survey.hpp"
#include "ops/resample.hpp"

namespace biokern::gel {
namespace {

/// An image in its own units, with its spots bright.
struct Signal {
  Image<float> values;
  double spot_sigma = 0;
  /// Of a sample of the pixels: the median, the 99th percentile above it, and the noise.
  float level = 0;
  float range = 0;
  float noise = 0;
};

/// Fills in the polarity and spot size of `options`, if they are automatic.
Signal signal_of(Context& context, Image<float> image, Options& options, const Sample& sample) {
  if (image.size() == 0 || image.shape().z != 1)
    refuse("{} is {} but a gel is one slice", sample.name, to_string(image.shape()));
  require_finite(image, sample.name);
  Signal signal{options.white ? optical_densities(context, image, *options.white) : Image<float>::copy_of(image)};
  mend_hot_pixels(signal.values);
  if (options.polarity == Polarity::automatic || !options.spot_sigma) options = survey(context, signal.values, options);
  options.threshold = 0;
  remove_dust(context, signal.values, plan_for(context, signal.values, options, {}, Box::whole(image.shape())));
  signal.spot_sigma = *options.spot_sigma;
  if (options.polarity == Polarity::dark) std::ranges::transform(signal.values, signal.values.begin(), std::negate());
  std::vector<float> levels;
  std::vector<float> steps;
  for (Index i = 0, step = sample_step(image.shape()); i < image.size(); i += step) {
    levels.push_back(signal.values[i]);
    steps.push_back(std::abs(signal.values[i] - signal.values[(i + 1) % image.size()]));
  }
  signal.level = quantile(levels, 0.5);
  signal.range = std::max(quantile(levels, 0.99) - signal.level, std::numeric_limits<float>::min());
  signal.noise = std::max(quantile(steps, 0.5), 1e-3F * signal.range);
  return signal;
}

Warp find_warp(Context& context, const Signal& reference, const Signal& other, const Sample& first,
               const Sample& sample) {
  Warp warp = align(context, reference.values, other.values, reference.spot_sigma, sample.landmarks);
  if (warp.correlation > warp.chance) return warp;
  if (sample.landmarks.size() < 3) {
    refuse(
        "{} cannot be aligned to {}: their spot patterns correlate at only {:.2f}; check that it is the right way "
        "round, or give three or more landmarks",
        sample.name, first.name, warp.correlation);
  }
  context.warn({"weak_alignment", "landmarks",
                say("{} correlates with {} at only {:.2f} even with its landmarks; check its montages", sample.name,
                    first.name, warp.correlation)});
  return warp;
}

/// Adds `signal`, scaled to a range of 1, to the sums on the reference's grid where it covers that.
void add_to_fusion(Context& context, const Signal& signal, const Warp& warp, Image<float>& sums, Image<float>& counts) {
  parallel_for(context, sums.shape().y, 16, [&](Range rows) {
    for (Index y = rows.begin; y < rows.end; ++y) {
      for (Index x = 0; x < sums.shape().x; ++x) {
        const float value = ops::sample_at(signal.values, warp({static_cast<double>(x), static_cast<double>(y)}));
        if (std::isnan(value)) continue;
        sums(x, y) += (value - signal.level) / signal.range;
        counts(x, y) += 1;
      }
    }
  });
}

/// Drops the spots that some gel does not cover, and renumbers the labels.
void keep_covered(Context& context, Result& detection, const Image<float>& counts, std::size_t gels) {
  std::vector<std::int32_t> numbers{0};
  std::vector<Spot> kept;
  for (const Spot& spot : detection.spots) {
    const bool covered = ops::sample_at(counts, {spot.x, spot.y}) > static_cast<float>(gels) - 0.5F;
    if (covered) kept.push_back(spot);
    numbers.push_back(covered ? static_cast<std::int32_t>(kept.size()) : 0);
  }
  if (kept.size() < detection.spots.size()) {
    context.warn(
        {"spots_left_out", "",
         say("{} spots lie outside at least one gel, and were left out", detection.spots.size() - kept.size())});
  }
  for (std::int32_t& label : detection.labels) label = numbers[label];
  detection.spots = kept;
}

std::vector<double> measure(Context& context, const Signal& signal, const Warp& warp, const std::vector<Spot>& spots) {
  std::vector<Model> models;
  for (const Spot& spot : spots) {
    const Point centre = warp({spot.x, spot.y});
    const auto stretch = [&](double dx, double dy) {
      const Point moved = warp({spot.x + dx, spot.y + dy});
      return static_cast<float>(std::hypot(moved.x - centre.x, moved.y - centre.y));
    };
    const auto height = static_cast<float>(signal.range * spot.height / spot.flat_share);
    models.push_back({static_cast<float>(centre.x), static_cast<float>(centre.y), stretch(spot.sigma_x, 0),
                      stretch(0, spot.sigma_y), height,
                      spot.flat_share < 1 ? static_cast<float>(height * spot.flat_share) : INFINITY,
                      static_cast<float>(signal.level + signal.range * spot.background)});
  }
  std::vector<double> volumes;
  for (const Model& model : fit_heights(context, signal.values, models)) {
    // The standard error of a fitted volume.
    const double limit = 2 * std::sqrt(M_PI * model.sigma_x * model.sigma_y) * signal.noise;
    volumes.push_back(std::max(model.volume(), limit));
  }
  return volumes;
}

}  // namespace

OptionList describe(CompareOptions& options) {
  OptionList detection = describe(options.detection);
  // Every gel is measured with the shapes that are fitted on the fused image.
  std::erase_if(detection, [](const Option& each) { return each.name == "fit" || each.name == "method"; });
  return OptionList{
             choice("normalisation", options.normalisation, {"auto", "median", "total", "standard"},
                    "How the images are brought to one scale"),
             choice("test", options.test, {"moderated", "welch"},
                    "Moderated t or F; or Welch's t, with ANOVA for several groups"),
             option("max-q", options.max_q, "Pick spots up to this q", between(0, 1)),
             option("min-fold-change", options.min_fold_change, "Pick spots from this fold change", at_least(1))} +
         detection;
}

Comparison compare(Context& context, const std::vector<Sample>& samples, const std::function<Image<float>(Index)>& load,
                   const CompareOptions& options, const std::vector<Edit>& edits) {
  Comparison result{.settings = options};
  validate(describe(result.settings));
  static_cast<void>(test_differences(samples, {}, options));  // Refuses a bad design before any image is read.
  const Index count = std::ssize(samples);
  std::vector<Options> surveyed(count, options.detection);
  const auto signal = [&](Index i, std::string_view stage) {
    context.progress(stage, static_cast<double>(i) / static_cast<double>(count));
    return signal_of(context, load(i), surveyed[i], samples[i]);
  };

  const Signal reference = signal(0, "aligning");
  result.fused = Image<float>(reference.values.shape());
  Image<float> counts(reference.values.shape());
  std::vector<Shape> shapes;
  for (Index i = 0; i < count; ++i) {
    const Signal other = i == 0 ? Signal() : signal(i, "aligning");
    const Signal& own = i == 0 ? reference : other;
    shapes.push_back(own.values.shape());
    const Index sibling =
        samples[i].gel.empty() ? i : std::ranges::find(samples, samples[i].gel, &Sample::gel) - samples.begin();
    require_same_shape(shapes[i], samples[i].name, shapes[sibling], samples[sibling].name + ", of the same gel,");
    result.warps.push_back(sibling < i ? result.warps[sibling]
                           : i == 0    ? Warp()
                                       : find_warp(context, reference, own, samples[0], samples[i]));
    add_to_fusion(context, own, result.warps[i], result.fused, counts);
  }
  std::ranges::transform(result.fused, counts, result.fused.begin(), std::divides());

  result.detection = detect(context, result.fused,
                            {.polarity = Polarity::bright,
                             .spot_sigma = options.detection.spot_sigma,
                             .threshold = options.detection.threshold,
                             .region = options.detection.region},
                            edits);
  keep_covered(context, result.detection, counts, samples.size());
  result.volumes.resize(result.detection.spots.size());
  for (Index i = 0; i < count; ++i) {
    const std::vector<double> volumes =
        measure(context, signal(i, "measuring"), result.warps[i], result.detection.spots);
    for (std::size_t spot = 0; spot < volumes.size(); ++spot) result.volumes[spot].push_back(volumes[spot]);
  }
  result.statistics = test_differences(samples, result.volumes, options);
  result.settings.normalisation = result.statistics.normalisation;
  result.settings.detection.spot_sigma = result.detection.settings.spot_sigma;
  result.settings.detection.threshold = result.detection.settings.threshold;
  return result;
}

}  // namespace biokern::gel
