#include "tumor/appearance.hpp"

#include <algorithm>
#include <numeric>

namespace biokern::tumor {
namespace {

constexpr int kBins = 32;
/// The share of each histogram that is uniform, so that no intensity is impossible.
constexpr double kUniform = 0.01;

using Histogram = std::array<double, kBins>;

std::span<const std::uint32_t> counts_of(const Census& census, Sample sample) {
  return std::span(census.counts).subspan(static_cast<std::size_t>(sample) * kLevels, kLevels);
}

/// The counts of all but the padding.
std::vector<std::uint32_t> scanned(const Census& census) {
  std::vector<std::uint32_t> all(kLevels);
  for (const Sample sample : {Sample::other, Sample::stroke, Sample::background}) {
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

constexpr int bin_start(int bin) { return bin * (kLevels / kBins); }

/// Sums to 1, or is all zeros without a sample.
Histogram histogram(const Census& census, Sample sample) {
  const auto counts = counts_of(census, sample);
  const double total = std::max(1U, std::reduce(counts.begin(), counts.end(), 0U));
  Histogram shares{};
  for (int bin = 0; bin < kBins; ++bin) {
    shares[bin] = std::reduce(counts.begin() + bin_start(bin), counts.begin() + bin_start(bin + 1), 0U) / total;
  }
  return shares;
}

}  // namespace

Window central_window(const Census& census) {
  const std::vector<std::uint32_t> all = scanned(census);
  return {quantile(all, 0.005), quantile(all, 0.995)};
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

std::vector<double> log_odds(const Census& census) {
  const Histogram object = histogram(census, Sample::stroke);
  const Histogram background = histogram(census, Sample::background);
  const auto likelihood = [](double share) { return (1 - kUniform) * share + kUniform / kBins; };
  std::vector<double> odds(kLevels);
  for (int bin = 0; bin < kBins; ++bin) {
    const double value = std::log(likelihood(object[bin]) / likelihood(background[bin]));
    std::fill(odds.begin() + bin_start(bin), odds.begin() + bin_start(bin + 1), value);
  }
  return odds;
}

}  // namespace biokern::tumor
