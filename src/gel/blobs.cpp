#include "gel/blobs.hpp"

#include "ops/scale_space.hpp"

namespace biokern::gel {
namespace {

constexpr int kLevelsPerOctave = 3;
/// The finest scale. Blobs are sought above it, which leaves out dust.
constexpr double kFinestSigma = 1.2;

/// Adds the peaks of the middle one of three responses; `smooth` is the image at its scale, with pixels of `pixel`.
void add_peaks(std::span<const Image<float>, 3> responses, const Image<float>& smooth, double pixel, double sigma,
               std::vector<Blob>& blobs) {
  for (const Index i : ops::maxima(responses)) {
    const float value = responses[1][i];
    if (!std::isfinite(value)) continue;
    const double finer = responses[0][i];
    const double coarser = responses[2][i];
    const double offset = 0.5 * (finer - coarser) / (finer - 2.0 * value + coarser);
    const bool bright = smooth[i - 1] + smooth[i + 1] < 2 * smooth[i];
    const auto [y, x] = std::div(i, smooth.shape().x);
    blobs.push_back({pixel * sigma * std::exp2(offset / kLevelsPerOctave),
                     (bright ? 4 : -4) * std::sqrt(value),
                     {pixel * (x + 0.5) - 0.5, pixel * (y + 0.5) - 0.5}});
  }
}

}  // namespace

std::vector<Blob> find_blobs(const Image<float>& image, double pixel) {
  const auto sigma_of = [](int level) {
    return kFinestSigma * std::exp2(static_cast<double>(level) / kLevelsPerOctave);
  };
  std::vector<Blob> blobs;
  for (Image<float> base = ops::blurred(image, kFinestSigma); std::min(base.shape().x, base.shape().y) >= 12;
       pixel *= 2) {
    std::vector<Image<float>> smooth;
    std::vector<Image<float>> responses;
    smooth.push_back(std::move(base));
    for (int level = 0; level < kLevelsPerOctave + 2; ++level) {
      if (level > 0)
        smooth.push_back(
            ops::blurred(smooth.back(), std::sqrt(std::pow(sigma_of(level), 2) - std::pow(sigma_of(level - 1), 2))));
      responses.push_back(ops::blob_response(smooth.back(), sigma_of(level)));
    }
    for (int level = 1; level <= kLevelsPerOctave; ++level) {
      add_peaks(std::span(responses).subspan(level - 1).first<3>(), smooth[level], pixel, sigma_of(level), blobs);
    }
    base = ops::binned(smooth[kLevelsPerOctave], 2);
  }
  return blobs;
}

}  // namespace biokern::gel
