// Ultrasound RF frames of a compressed phantom with a round inclusion, and their true motion.
#pragma once

#include <cstdint>

#include "biokern/core.hpp"

namespace biokern::simulate {

/// Point scatterers, 125 a square millimetre, under a 5 MHz pulse of 75% bandwidth and a beam 0.6 mm wide.
struct RfOptions {
  std::int64_t seed = 1;
  int samples = 2078;
  int lines = 256;
  /// The first is at rest, and each of the others adds the motion below once more.
  int frames = 2;
  /// Axial compression far from the inclusion.
  double compression = 0.01;
  /// Of the central inclusion.
  double radius_mm = 5;
  double stiffness_ratio = 4;
  /// Rigid motion: in samples, in lines and about the centre.
  double axial_shift = 0;
  double lateral_shift = 0;
  double rotation_degrees = 0;
  /// Of the pulse against the face of the probe.
  double tilt_degrees = 0;
  double snr_db = 30;
};

[[nodiscard]] OptionList describe(RfOptions& options);

inline constexpr double kRfSamplingRateHz = 40e6;
inline constexpr double kRfSampleMm = 1540e3 / 2 / kRfSamplingRateHz;
inline constexpr double kRfPitchMm = 40.0 / 256;

/// x is the line, y the sample and z the frame. The scatterers move, never the image. Throws InvalidInput.
[[nodiscard]] Image<float> rf(Context& context, const RfOptions& options = {});

/// In samples and lines.
struct RfMotion {
  double axial = 0;
  double lateral = 0;
};

/// How the tissue at a place in the first frame has moved by `frame`.
[[nodiscard]] RfMotion rf_motion(const RfOptions& options, double sample, double line, int frame = 1);

/// The axial and the lateral `rf_motion` of every pixel by the last frame.
[[nodiscard]] std::pair<Image<float>, Image<float>> rf_truth(const RfOptions& options);

}  // namespace biokern::simulate
