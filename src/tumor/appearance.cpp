#include "tumor/appearance.hpp"

#include <algorithm>
#include <numeric>

namespace biokern::tumor {
namespace {

constexpr int kBins = 32;
/// The share of each histogram that is uniform, so that no intensity is impossible.
constexpr double kUniform = 0.01;
/// Neighbouring organs can look just like the tumour, so likeness never counts for more than this.
constexpr double kMostOdds = 1.5;

using Histogram = std::array<double, kBins>;

std::span<const std::uint32_t> counts_of(const Census& census, Sample sample) {
  return std::span(census.counts).subspan(static_cast<std::size_t>(sample) * kLevels, kLevels);
}

/// The counts of all but the padding.
std::vector<std::uint32_t> scanned(const Census& census) {
  std::vector<std::uint32_t> all(kLevels);
  for (const Sample sample : {Sample::other, Sample::stroke, Sample::core, Sample::background}) {
    std::ranges::transform(all, counts_of(census, sample), all.begin(), std::plus{});
  }
  return all;
}

int quantile(std::span<const std::uint32_t> counts, double share) {
  const double wanted = share * std::reduce(counts.begin(), counts.end(), 0U);
  int level = 0;
  for (std::uint32_t seen = counts[0]; seen < wanted && level + 1 < kLevels;) seen += counts[++level];
  return level;
}

/// The first level of `bin`; levels beyond the window fall in the bins at its ends.
int bin_start(int bin, Window window) {
  return bin == 0 ? 0 : bin == kBins ? kLevels : window.low + divide_up(bin * (window.high - window.low + 1), kBins);
}

/// Sums to 1, or is all zeros without a sample.
Histogram histogram(const Census& census, Sample sample, Window window) {
  const auto counts = counts_of(census, sample);
  const double total = std::max(1U, std::reduce(counts.begin(), counts.end(), 0U));
  Histogram shares{};
  for (int bin = 0; bin < kBins; ++bin) {
    shares[bin] =
        std::reduce(counts.begin() + bin_start(bin, window), counts.begin() + bin_start(bin + 1, window), 0U) / total;
  }
  return shares;
}

/// With a Gaussian of one bin, and scaled to a sum of 1.
Histogram smoothed(const Histogram& shares) {
  Histogram result{};
  for (int k = -4; k <= 4; ++k) {
    const double weight = std::exp(-0.5 * k * k);
    for (int bin = 0; bin < kBins; ++bin) result[bin] += weight * shares[reflect(bin + k, kBins)];
  }
  const double total = std::accumulate(result.begin(), result.end(), 0.0);
  for (double& share : result) share = total > 0 ? share / total : 0;
  return result;
}

}  // namespace

Window central_window(const Census& census) {
  const std::vector<std::uint32_t> all = scanned(census);
  const int stroke = quantile(counts_of(census, Sample::stroke), 0.5);
  return {std::min(quantile(all, 0.005), stroke), std::max(quantile(all, 0.995), stroke)};
}

double level_variance(const Census& census) {
  const std::vector<std::uint32_t> all = scanned(census);
  std::int64_t count = 0;
  std::int64_t sum = 0;
  std::int64_t squares = 0;
  for (std::int64_t level = 0; level < kLevels; ++level) {
    count += all[level];
    sum += all[level] * level;
    squares += all[level] * level * level;
  }
  const double mean = static_cast<double>(sum) / count;
  return static_cast<double>(squares) / count - mean * mean;
}

std::vector<double> log_odds(const Census& census, Window window, Method method) {
  Histogram object = histogram(census, Sample::stroke, window);
  Histogram background = histogram(census, Sample::background, window);
  if (method == Method::best) {
    // A stroke crosses few of a tumour's tissues, so the middle of the box has an equal say.
    std::ranges::transform(object, histogram(census, Sample::core, window), object.begin(), std::plus{});
    object = smoothed(object);
    background = smoothed(background);
  }
  const auto likelihood = [](double share) { return (1 - kUniform) * share + kUniform / kBins; };
  std::vector<double> odds(kLevels);
  for (int bin = 0; bin < kBins; ++bin) {
    const double value = std::log(likelihood(object[bin]) / likelihood(background[bin]));
    std::fill(odds.begin() + bin_start(bin, window), odds.begin() + bin_start(bin + 1, window),
              method == Method::best ? std::min(value, kMostOdds) : value);
  }
  return odds;
}

}  // namespace biokern::tumor
