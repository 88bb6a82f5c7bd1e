#include "tumor/tones.hpp"

#include <numeric>

namespace biokern::tumor {
namespace {

/// A cell is half a sample of the lesion at these log odds, so that what the network took in by mistake counts little.
constexpr double kConvincing = 2.5;
/// The log ratio of the two histograms is lowered by the first, bounded by the second and multiplied by the third.
constexpr double kCaution = 0.3;
constexpr double kMostRatio = 2;
constexpr double kWeight = 2;

}  // namespace

Tones::Tones(const Image<float>& intensities, const Image<Odds>& odds, const Image<std::uint8_t>& mask) {
  std::vector<float> values(intensities.begin(), intensities.end());
  const auto ranked = [&](Index rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  low_ = ranked(mask.size() / 200);
  range_ = std::max(ranked(mask.size() - 1 - mask.size() / 200) - low_, 1e-30);
  std::array<double, kBins> inside{};
  std::array<double, kBins> outside{};
  for (Index i = 0; i < mask.size(); ++i) {
    const auto bin = static_cast<int>(std::clamp(place_of(intensities[i]), 0.0, kBins - 1.0));
    if (mask[i] != 0) inside[bin] += probability(static_cast<double>(odds[i]) / kOddsUnit - kConvincing);
    // The air around a head would make every tissue look rare outside the lesion.
    if (odds[i] <= 0 && intensities[i] > low_) ++outside[bin];
  }
  const auto share = [](const std::array<double, kBins>& counts, int bin) {
    const double smoothed = counts[std::max(bin - 1, 0)] + 2 * counts[bin] + counts[std::min(bin + 1, kBins - 1)];
    return 0.99 * smoothed / (4 * std::accumulate(counts.begin(), counts.end(), 1e-9)) + 0.01 / kBins;
  };
  for (int bin = 0; bin < kBins; ++bin)
    odds_[bin] =
        kWeight * std::clamp(std::log(share(inside, bin) / share(outside, bin)) - kCaution, -kMostRatio, kMostRatio);
}

double Tones::at(double intensity) const {
  const double place = std::clamp(place_of(intensity) - 0.5, 0.0, kBins - 1.0);
  const int bin = std::min(static_cast<int>(place), kBins - 2);
  return std::lerp(odds_[bin], odds_[bin + 1], place - bin);
}

}  // namespace biokern::tumor
