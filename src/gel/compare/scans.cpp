#include "gel/compare/scans.hpp"

#include "core/fail.hpp"
#include "core/quantile.hpp"
#include "gel/backends.hpp"
#include "gel/blemishes.hpp"
#include "gel/inputs.hpp"
#include "gel/survey.hpp"

namespace biokern::gel {
namespace {

void mend(const Scan& scan, Image<float>& image) {
  for (const auto& [pixel, value] : scan.blemishes) image[pixel] = value;
  if (scan.polarity == Polarity::dark) std::ranges::transform(image, image.begin(), std::negate());
}

void blank_out(const Scan& scan, Image<float>& image) {
  for (const Box& box : scan.left_out) {
    for (Index y = box.y.begin; y < box.y.end; ++y) std::fill_n(image.row(y) + box.x.begin, box.x.size(), NAN);
  }
}

void measure_levels(const Image<float>& gel, Scan& scan) {
  std::vector<float> levels;
  std::vector<float> steps;
  for (Index i = 0, stride = sample_step(gel.shape()); i < gel.size(); i += stride) {
    const float step = std::abs(gel[i] - gel[(i + 1) % gel.size()]);
    if (std::isnan(step)) continue;
    levels.push_back(gel[i]);
    steps.push_back(step);
  }
  if (levels.empty()) levels = steps = {0};
  scan.level = quantile(levels, 0.5);
  scan.range = std::max(quantile(levels, 0.99) - scan.level, std::numeric_limits<float>::min());
  scan.noise = std::max(quantile(steps, 0.5), 1e-3F * scan.range);
}

}  // namespace

Scans::Scans(Context& context, const std::vector<Sample>& samples, const std::function<Image<float>(Index)>& load,
             const Options& options)
    : context_(context), load_(load), white_(options.white) {
  Options own = options;
  own.method = Method::best;
  for (Index i = 0; i < std::ssize(samples); ++i) {
    context.progress("reading", static_cast<double>(i) / static_cast<double>(samples.size()));
    scans_.push_back(look_at(i, samples[i], own));
    own.region.reset();
  }
}

Image<float> Scans::own(Image<float> stored) const {
  if (white_) return optical_densities(context_, stored, *white_);
  Image<float> copy(context_, stored.shape());
  std::ranges::copy(stored, copy.begin());
  return copy;
}

Scan Scans::look_at(Index i, const Sample& sample, Options options) const {
  Image<float> image = load_(i);
  const Shape shape = image.shape();
  if (image.size() == 0 || shape.z != 1) refuse("{} is {} but a gel is one slice", sample.name, to_string(shape));
  require_gel_size(shape);
  require_finite(image, sample.name);
  Scan scan{shape};
  scan.hash =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(image.data()), image.size() * sizeof(float)});
  image = own(std::move(image));
  for (const Index pixel : mend_hot_pixels(image)) scan.blemishes.emplace_back(pixel, image[pixel]);

  const Box region = options.region ? *options.region : within_margins(context_, image);
  require_inside(region, shape, "region");
  const ImageView<const float> inner = image.view().crop(region);
  const Body body = survey(context_, inner, options);
  scan.polarity = options.polarity;
  scan.spot_sigma = *options.spot_sigma;
  scan.left_out = body.left_out(region);
  scan.left_out.insert(scan.left_out.end(), {{{0, shape.x}, {0, region.y.begin}},
                                             {{0, shape.x}, {region.y.end, shape.y}},
                                             {{0, region.x.begin}, region.y},
                                             {{region.x.end, shape.x}, region.y}});
  options.threshold = 0;
  for (const auto& [pixel, value] : find_dust(context_, inner, plan_for(context_, inner, options, {}, region, body))) {
    const auto [y, x] = std::div(pixel, region.x.size());
    scan.blemishes.emplace_back((region.y.begin + y) * shape.x + region.x.begin + x, value);
  }
  mend(scan, image);
  blank_out(scan, image);
  measure_levels(image, scan);
  scan.sketch = sketch_of(image);
  return scan;
}

Image<float> Scans::values(Index i) const {
  Image<float> image = own(load_(i));
  require_same_shape(image.shape(), "an image that was read again", scans_[i].shape, "its first reading");
  mend(scans_[i], image);
  return image;
}

Image<float> Scans::gel(Index i) const {
  Image<float> image = values(i);
  blank_out(scans_[i], image);
  return image;
}

bool Scans::is_blank(Index i) const {
  return detect_on(context_, values(i), {}, {.polarity = Polarity::bright, .fit = false}).spots.size() < 5;
}

}  // namespace biokern::gel
