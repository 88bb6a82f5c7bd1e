#include "gel/blobs.hpp"

#include "ops/scale_space.hpp"

namespace biokern::gel {

double octaves::sigma_of(int level) {
  constexpr double kFinest = 1.2;  // Blobs are sought above it, which leaves out dust.
  return kFinest * std::exp2(static_cast<double>(level) / kLevels);
}

double octaves::step_to(int level) {
  return level == 0 ? sigma_of(0) : std::sqrt(std::pow(sigma_of(level), 2) - std::pow(sigma_of(level - 1), 2));
}

Blob octaves::blob_of(const Summit& summit, Index width, double pixel) {
  const auto [finer, value, coarser] = summit.responses;
  const double offset = 0.5 * (double{finer} - coarser) / (finer - 2.0 * value + coarser);
  const auto [y, x] = std::div(Index{summit.pixel}, width >> summit.octave);
  pixel = std::ldexp(pixel, summit.octave);
  return {pixel * sigma_of(summit.level) * std::exp2(offset / kLevels),
          (summit.bright ? 4 : -4) * std::sqrt(value),
          {pixel * (x + 0.5) - 0.5, pixel * (y + 0.5) - 0.5}};
}

std::vector<Blob> find_blobs(Context& context, const Image<float>& image, double pixel) {
  using namespace octaves;
  std::vector<Blob> blobs;
  Image<float> base = ops::blurred(context, image, step_to(0));
  for (std::uint8_t octave = 0; std::min(base.shape().x, base.shape().y) >= kLeastSide; ++octave) {
    std::array<Image<float>, kLevels + 2> smooth{std::move(base)};
    std::array<Image<float>, kLevels + 2> responses;
    for (int level = 0; level < kLevels + 2; ++level) {
      if (level > 0) smooth[level] = ops::blurred(context, smooth[level - 1], step_to(level));
      responses[level] = ops::blob_response(context, smooth[level], sigma_of(level));
    }
    for (std::uint8_t level = 1; level <= kLevels; ++level) {
      const auto three = std::span<const Image<float>>(responses).subspan(level - 1).first<3>();
      for (const Index i : ops::maxima(three)) {
        const bool bright = smooth[level][i - 1] + smooth[level][i + 1] < 2 * smooth[level][i];
        const Summit summit{
            octave, level, bright, static_cast<std::uint32_t>(i), {three[0][i], three[1][i], three[2][i]}};
        if (std::isfinite(three[1][i])) blobs.push_back(blob_of(summit, image.shape().x, pixel));
      }
    }
    base = ops::binned(smooth[kLevels], 2);
  }
  return blobs;
}

}  // namespace biokern::gel
