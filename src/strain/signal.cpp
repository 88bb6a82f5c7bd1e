// Between RF and its analytic signal: modulation of IQ data, and the B-mode picture.
#include <numbers>

#include "biokern/strain.hpp"
#include "core/fail.hpp"
#include "strain/sinc.hpp"

namespace biokern::strain {

Modulated modulate(ImageView<const std::complex<float>> iq, double sampling_rate_hz, double demodulation_hz) {
  const double cycles = demodulation_hz / sampling_rate_hz;
  if (!(sampling_rate_hz > 0 && cycles > 0 && cycles <= 4)) {
    refuse(
        "the demodulation frequency is {} Hz and the sampling rate {} Hz; both must be positive, and the first at "
        "most four times the second",
        demodulation_hz, sampling_rate_hz);
  }
  const auto factor = static_cast<Index>(std::ceil(5 * cycles));
  Modulated result{Image<float>({iq.shape.x, iq.shape.y * factor, iq.shape.z}),
                   sampling_rate_hz * static_cast<double>(factor)};
  for (Index y = 0; y < result.rf.shape().y; ++y) {
    const double time = static_cast<double>(y) / static_cast<double>(factor);
    const auto weights = sinc_weights(time - std::floor(time));
    for (int k = 0; k < kTaps; ++k) {
      const Index source = y / factor + k - kTapsBefore;
      if (source < 0 || source >= iq.shape.y || weights[k] == 0) continue;
      const std::complex<float> carrier(weights[k] * std::polar(1.0, 2 * std::numbers::pi * cycles * time));
      for (Index z = 0; z < iq.shape.z; ++z) {
        for (Index x = 0; x < iq.shape.x; ++x) {
          result.rf(x, y, z) += iq(x, source, z).real() * carrier.real() - iq(x, source, z).imag() * carrier.imag();
        }
      }
    }
  }
  return result;
}

Image<std::uint8_t> b_mode(ImageView<const float> frame, double range_db) {
  if (!(range_db > 0)) refuse("the range is {} dB; it must be positive", range_db);
  if (frame.shape.z != 1) refuse("a B-mode picture is of one frame, but there are {}", frame.shape.z);
  const Shape shape{frame.shape.x, frame.shape.y};
  if (shape.size() == 0) return Image<std::uint8_t>(shape);
  // The quadrature comes from a Hann-windowed Hilbert transformer, whose even taps are zero.
  constexpr int kReach = 23;
  Image<float> envelope(shape);
  std::vector<double> quadrature(static_cast<std::size_t>(shape.x));
  for (Index y = 0; y < shape.y; ++y) {
    std::ranges::fill(quadrature, 0);
    for (int k = -kReach; k <= kReach; k += 2) {
      if (y - k < 0 || y - k >= shape.y) continue;
      const double weight = (1 + std::cos(std::numbers::pi * k / (kReach + 1))) / (std::numbers::pi * k);
      for (Index x = 0; x < shape.x; ++x) quadrature[x] += weight * frame(x, y - k);
    }
    for (Index x = 0; x < shape.x; ++x) {
      const double sample = frame(x, y);
      envelope(x, y) = static_cast<float>(std::sqrt(sample * sample + quadrature[x] * quadrature[x]));
    }
  }
  std::vector<float> brightest(envelope.size() - envelope.size() * 999 / 1000);
  std::ranges::partial_sort_copy(envelope, brightest, std::greater());
  const float white = brightest.back();
  const auto steps_per_octave = static_cast<float>(255 * 20 * std::log10(2) / range_db);
  Image<std::uint8_t> picture(shape);
  picture.spacing_mm = frame.spacing_mm;
  for (Index i = 0; i < picture.size(); ++i) {
    if (!(envelope[i] > 0)) continue;
    picture[i] =
        static_cast<std::uint8_t>(std::clamp(255 + steps_per_octave * std::log2(envelope[i] / white), 0.F, 255.F));
  }
  return picture;
}

}  // namespace biokern::strain
