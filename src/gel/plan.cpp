#include "gel/plan.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "core/host_copy.hpp"

namespace biokern::gel {
namespace {

/// One candidate for each 8-connected plateau: the one nearest to its centroid. `candidates` are in raster order.
std::vector<Candidate> plateau_centres(Shape shape, const std::vector<Candidate>& candidates) {
  std::vector<Candidate> centres;
  std::vector<bool> seen(candidates.size());
  std::vector<Candidate> plateau;
  for (std::size_t first = 0; first < candidates.size(); ++first) {
    if (seen[first]) continue;
    seen[first] = true;
    plateau = {candidates[first]};
    Index sum_x = 0;
    Index sum_y = 0;
    for (std::size_t next = 0; next < plateau.size(); ++next) {
      const Index x = plateau[next].pixel % shape.x;
      const Index y = plateau[next].pixel / shape.x;
      sum_x += x;
      sum_y += y;
      // Neighbouring candidates lie in each other's windows, so they are of one height.
      for (Index row = std::max<Index>(y - 1, 0) * shape.x; row <= (y + 1) * shape.x; row += shape.x) {
        auto other = std::ranges::lower_bound(candidates, row + std::max<Index>(x - 1, 0), {}, &Candidate::pixel);
        for (; other != candidates.end() && other->pixel <= row + std::min(x + 1, shape.x - 1); ++other) {
          if (!seen[other - candidates.begin()]) plateau.push_back(*other);
          seen[other - candidates.begin()] = true;
        }
      }
    }
    const Index count = std::ssize(plateau);
    centres.push_back(std::ranges::min(plateau, {}, [&](const Candidate& candidate) {
      return std::pair(
          std::abs(candidate.pixel % shape.x * count - sum_x) + std::abs(candidate.pixel / shape.x * count - sum_y),
          candidate.pixel);
    }));
  }
  std::ranges::sort(centres, {}, &Candidate::pixel);
  return centres;
}

}  // namespace

Quantiser quantiser_for(Context& context, const Plan& plan, Span span, ImageView<const float> image) {
  const float range = span.high - span.low;
  if (!std::isfinite(range)) {
    Image<float> copy;
    require_finite(on_host(context, image, copy), "the image");
    refuse("the image's values run from {} to {}; scale them down", span.low, span.high);
  }
  const float gain = std::isfinite(65535 / range) ? 65535 / range : 0;
  return plan.polarity == Polarity::dark ? Quantiser{span.high, -gain} : Quantiser{span.low, gain};
}

Index sample_step(Shape shape) {
  Index step = std::max<Index>(1, shape.size() >> 16);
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
  return {static_cast<Level>(median), static_cast<Level>(std::min(median + plan.min_height * sigma, 65535.0))};
}

std::vector<std::uint32_t> choose_markers(const Plan& plan, Shape shape, std::vector<Candidate> candidates) {
  std::ranges::sort(candidates, {}, &Candidate::pixel);
  const std::vector<Candidate> peaks = plateau_centres(shape, candidates);
  const Index radius = plan.peak_radius;
  std::vector<std::uint32_t> markers;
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
    if (!beaten) markers.push_back(peak.pixel);
  }
  if (markers.size() >= ops::kClaimStep) {
    refuse("the image has {} peaks, far more than a gel; raise spot-sigma or min-height", markers.size());
  }
  return markers;
}

}  // namespace biokern::gel
