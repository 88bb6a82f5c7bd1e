#include "gel/plan.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "ops/planes.hpp"

namespace biokern::gel {

std::vector<std::vector<Candidate>> plateaus_of(Shape shape, std::vector<Candidate> candidates) {
  std::ranges::sort(candidates, {}, &Candidate::pixel);
  std::vector<std::vector<Candidate>> plateaus;
  std::vector<bool> seen(candidates.size());
  for (std::size_t first = 0; first < candidates.size(); ++first) {
    if (seen[first]) continue;
    seen[first] = true;
    std::vector<Candidate>& plateau = plateaus.emplace_back(1, candidates[first]);
    Index sum_x = 0;
    Index sum_y = 0;
    for (std::size_t next = 0; next < plateau.size(); ++next) {
      const Index x = plateau[next].pixel % shape.x;
      const Index y = plateau[next].pixel / shape.x;
      sum_x += x;
      sum_y += y;
      for (Index row = std::max<Index>(y - 1, 0) * shape.x; row <= (y + 1) * shape.x; row += shape.x) {
        auto other = std::ranges::lower_bound(candidates, row + std::max<Index>(x - 1, 0), {}, &Candidate::pixel);
        for (; other != candidates.end() && other->pixel <= row + std::min(x + 1, shape.x - 1); ++other) {
          if (!seen[other - candidates.begin()]) plateau.push_back(*other);
          seen[other - candidates.begin()] = true;
        }
      }
    }
    const Index count = std::ssize(plateau);
    std::swap(plateau.front(), *std::ranges::min_element(plateau, {}, [&](const Candidate& candidate) {
                return std::pair(std::abs(candidate.pixel % shape.x * count - sum_x) +
                                     std::abs(candidate.pixel / shape.x * count - sum_y),
                                 candidate.pixel);
              }));
  }
  return plateaus;
}

Plan plan_for(Context& context, ImageView<const float> image, const Options& settings, std::vector<Edit> edits,
              const Box& region, Body body) {
  for (Edit& edit : edits) {
    for (Point& point : edit.points)
      point = {point.x - static_cast<double>(region.x.begin), point.y - static_cast<double>(region.y.begin)};
  }
  const Image<float> middle_row =
      host_copy(context, image.crop({{0, image.shape.x}, {image.shape.y / 2, image.shape.y / 2 + 1}}));
  const double sigma = *settings.spot_sigma;
  return {.polarity = settings.polarity,
          .taps = ops::gaussian_taps(std::max(0.7, 0.35 * sigma)),
          .ground_radius = std::llround(6 * sigma),
          .peak_radius = std::llround(std::max(2.0, sigma)),
          .threshold = *settings.threshold,
          .spot_sigma = sigma,
          .is_whole = std::ranges::all_of(middle_row, [](float value) { return value == std::floor(value); }),
          .fit = settings.fit,
          .edits = std::move(edits),
          .body = std::move(body),
          .shape = image.shape};
}

Quantiser quantiser_for(Context& context, const Plan& plan, Span span, ImageView<const float> image) {
  if (!std::isfinite(span.high - span.low)) {
    Image<float> copy;
    require_finite(on_host(context, image, copy), "the image");
    refuse("the image's values run from {} to {}; scale them down", span.low, span.high);
  }
  const float gain = span.gain();
  return plan.polarity == Polarity::dark ? Quantiser{span.high, -gain} : Quantiser{span.low, gain};
}

Index sample_step(Shape shape) {
  Index step = std::max<Index>(1, shape.size() >> 14);
  while (std::gcd(step, shape.x) != 1) ++step;  // So that the sample visits every column.
  return step;
}

std::vector<Level> sample_of(const Image<Level>& top_hat) {
  std::vector<Level> sample;
  for (Index i = 0, step = sample_step(top_hat.shape()); i < top_hat.size(); i += step) sample.push_back(top_hat[i]);
  return sample;
}

Floor find_floor(const Plan& plan, std::span<const Level> sample) {
  std::vector<std::uint32_t> counts(std::size_t{ops::kTopLevel} + 1);
  for (const Level level : sample) ++counts[level];
  const auto quantile = [&](double share) {
    int level = 0;
    for (double below = counts[0]; below < share * static_cast<double>(sample.size());) below += counts[++level];
    return level;
  };
  // Spots only add to the top-hat, so the noise is read from its lower half.
  const int median = quantile(0.5);
  const double sigma = std::max(1, median - quantile(0.16));
  return {static_cast<Level>(median), static_cast<Level>(std::min(median + plan.threshold * sigma, 65535.0)),
          static_cast<Level>(sigma)};
}

std::vector<std::uint32_t> choose_markers(const Plan& plan, Shape shape, std::vector<Candidate> candidates) {
  // Neighbouring candidates lie in each other's windows, so a plateau is of one height.
  std::vector<Candidate> peaks;
  for (const auto& plateau : plateaus_of(shape, std::move(candidates))) peaks.push_back(plateau.front());
  std::ranges::sort(peaks, {}, &Candidate::pixel);
  const Index radius = plan.peak_radius;
  std::vector<Marker> markers;
  for (const Candidate& peak : peaks) {
    const Index x = peak.pixel % shape.x;
    const Index y = peak.pixel / shape.x;
    bool beaten = false;
    auto other = std::ranges::lower_bound(peaks, (y - radius + 1) * shape.x, {}, &Candidate::pixel);
    for (; other != peaks.end() && other->pixel < (y + radius) * shape.x; ++other) {
      const Index dx = other->pixel % shape.x - x;
      const Index dy = other->pixel / shape.x - y;
      beaten |= dx * dx + dy * dy < radius * radius &&
                std::pair(other->height, peak.pixel) > std::pair(peak.height, other->pixel);
    }
    if (!beaten) markers.push_back({peak.pixel});
  }
  finish_markers(plan, shape, markers);
  return pixels_of(markers);
}

}  // namespace biokern::gel
