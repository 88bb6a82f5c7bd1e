#include "gel/compare/scans.hpp"

#include "core/fail.hpp"
#include "core/quantile.hpp"
#include "gel/backends.hpp"
#include "gel/blemishes.hpp"
#include "gel/cpu/row_steps.hpp"
#include "gel/inputs.hpp"
#include "gel/survey.hpp"
#include "ops/cpu/rows.hpp"

namespace biokern::gel {
namespace {

template <class T>
std::size_t hash_of(std::span<const T> values) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

/// What one pass over a host image shows.
struct Rows {
  Rows(Context& context, const Image<float>& image) : spans(image.shape().y), hashes(image.shape().y) {
    ops::cpu::for_rows(context, image.shape(), [&](Range rows) {
      for (Index y = rows.begin; y < rows.end; ++y) {
        const std::span row(image.row(y), image.shape().x);
        spans[y] = cpu::span_of(row);
        hashes[y] = hash_of(row);
      }
    });
  }

  std::vector<Span> spans;
  std::vector<std::size_t> hashes;
};

float sign_of(const Scan& scan) { return scan.polarity == Polarity::dark ? -1 : 1; }

/// Of the host `image` times `sign`.
Levels levels_of(ImageView<const float> image, float sign, const Body& body) {
  std::vector<float> values;
  std::vector<float> steps;
  for (Index i = 0, stride = sample_step(image.shape); i < image.shape.size(); i += stride) {
    const auto [y, x] = std::div(i, image.shape.x);
    if (x + 1 == image.shape.x || !body.contains(x, y)) continue;
    values.push_back(sign * image(x, y));
    steps.push_back(std::abs(image(x, y) - image(x + 1, y)));
  }
  if (values.empty()) values = steps = {0};
  const float median = quantile(values, 0.5);
  const float range = std::max(quantile(values, 0.99) - median, std::numeric_limits<float>::min());
  return {median, range, std::max(quantile(steps, 0.5), 1e-3F * range)};
}

}  // namespace

Scans::Scans(Context& context, const std::vector<Sample>& samples, const std::function<Image<float>(Index)>& load,
             const Options& options, Memory memory)
    : context_(context), load_(load), white_(options.white), memory_(memory) {
  Options own = options;
  own.method = Method::best;
  for (Index i = 0; i < std::ssize(samples); ++i) {
    context.progress("reading", static_cast<double>(i) / static_cast<double>(samples.size()));
    scans_.push_back(look_at(i, samples[i], own));
    own.region.reset();
  }
}

Scan Scans::look_at(Index i, const Sample& sample, Options options) const {
  Image<float> image = load_(i);
  const Shape shape = image.shape();
  if (image.size() == 0 || shape.z != 1) refuse("{} is {} but a gel is one slice", sample.name, to_string(shape));
  require_gel_size(shape);
  Rows rows(context_, image);
  if (!std::ranges::all_of(rows.spans, [](Span span) { return std::isfinite(span.high); }))
    require_finite(image, sample.name);
  Scan scan{.shape = shape, .hash = hash_of<std::size_t>(rows.hashes)};
  if (white_) rows = Rows(context_, image = optical_densities(context_, image, *white_));
  std::vector<Index> hot;
  if (may_have_hot_pixels(rows.spans)) hot = mend_hot_pixels(image = Image<float>::copy_of(image));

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
  Image<float> bright = staged(context_, image, sign_of(scan), memory_);
  scan.levels = levels_of(inner, sign_of(scan), body);

  options.polarity = Polarity::bright;
  options.threshold = 0;
  scan.blemishes =
      find_dust(context_, bright.view().crop(region), plan_for(context_, inner, options, {}, region, body));
  for (Blemish& speck : scan.blemishes) {
    const auto [y, x] = std::div(Index{speck.pixel}, region.x.size());
    speck.pixel = static_cast<std::uint32_t>((region.y.begin + y) * shape.x + region.x.begin + x);
  }
  for (const Index pixel : hot) {
    if (std::ranges::count(scan.blemishes, pixel, &Blemish::pixel) == 0)
      scan.blemishes.push_back({static_cast<std::uint32_t>(pixel), sign_of(scan) * image[pixel]});
  }
  retouch(context_, bright, scan.blemishes, scan.left_out);
  scan.sketch = sketch_of(context_, bright);
  return scan;
}

Image<float> Scans::read(Index i, const std::vector<Box>& blanks) const {
  Image<float> stored = load_(i);
  require_same_shape(stored.shape(), "an image that was read again", scans_[i].shape, "its first reading");
  if (white_) stored = optical_densities(context_, stored, *white_);
  Image<float> image = staged(context_, stored, sign_of(scans_[i]), memory_);
  retouch(context_, image, scans_[i].blemishes, blanks);
  return image;
}

bool Scans::is_blank(Index i) const {
  return detect_on(context_, values(i), {}, {.polarity = Polarity::bright, .fit = false}).spots.size() < 5;
}

}  // namespace biokern::gel
