#include "biokern/simulate/rf.hpp"

#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/parallel.hpp"
#include "core/random.hpp"

namespace biokern::simulate {
namespace {

constexpr double kRadians = std::numbers::pi / 180;
constexpr double kFullWidth = 2.355;
/// Depths are resolved to this fraction of a sample, then linearly.
constexpr Index kFine = 16;
constexpr Index kPulseReach = 20 * kFine;
constexpr int kBeamReach = 7;

struct Scatterer {
  double sample;
  double line;
  double amplitude;
};

std::vector<double> pulse(double tilt) {
  constexpr double kPeriod = kRfSamplingRateHz / 5e6;
  constexpr double kSigma = kPeriod * kFullWidth / (2 * std::numbers::pi * 0.75);
  std::vector<double> values;
  for (Index k = -kPulseReach; k <= kPulseReach; ++k) {
    const double t = static_cast<double>(k) / kFine * std::cos(tilt);
    values.push_back(std::exp(-0.5 * t * t / (kSigma * kSigma)) * std::cos(2 * std::numbers::pi * t / kPeriod));
  }
  return values;
}

/// `scatterers` are sorted by line.
void echo(Context& context, const std::vector<Scatterer>& scatterers, double tilt, ImageView<float> frame) {
  const std::vector<double> shape = pulse(tilt);
  const double slope = std::tan(tilt) * kRfPitchMm / kRfSampleMm;
  constexpr double kBeamSigma = 0.6 / kFullWidth / kRfPitchMm;
  parallel_for(context, frame.shape.x, 4, [&](Range lines) {
    std::vector<double> deposits(static_cast<std::size_t>(frame.shape.y * kFine + 2 * kPulseReach));
    for (Index x = lines.begin; x < lines.end; ++x) {
      std::ranges::fill(deposits, 0);
      const auto line = static_cast<double>(x);
      auto scatterer = std::ranges::lower_bound(scatterers, line - kBeamReach, {}, &Scatterer::line);
      for (; scatterer != scatterers.end() && scatterer->line <= line + kBeamReach; ++scatterer) {
        const double across = line - scatterer->line;
        const double depth = (scatterer->sample - across * slope) * kFine + kPulseReach;
        if (depth < 0 || depth + 1 >= static_cast<double>(deposits.size())) continue;
        const double weight = scatterer->amplitude * std::exp(-0.5 * across * across / (kBeamSigma * kBeamSigma));
        const double part = depth - std::floor(depth);
        deposits[static_cast<std::size_t>(depth)] += weight * (1 - part);
        deposits[static_cast<std::size_t>(depth) + 1] += weight * part;
      }
      for (Index y = 0; y < frame.shape.y; ++y) {
        frame(x, y) =
            static_cast<float>(std::transform_reduce(shape.begin(), shape.end(), deposits.begin() + y * kFine, 0.0));
      }
    }
  });
}

/// Scales a frame to unit power, and adds white noise.
void add_noise(std::span<float> frame, double snr_db, Random random) {
  const double power = std::transform_reduce(frame.begin(), frame.end(), frame.begin(), 0.0);
  const double gain = std::sqrt(static_cast<double>(frame.size()) / power);
  const double sigma = std::pow(10, -snr_db / 20);
  for (float& sample : frame) sample = static_cast<float>(sample * gain + random.normal(0, sigma));
}

}  // namespace

OptionList describe(RfOptions& options) {
  return {
      option("seed", options.seed, "Seed of the scatterers and the noise", at_least(0)),
      option("samples", options.samples, "Samples a line, at 40 MHz", between(16, 16384)),
      option("lines", options.lines, "Lines, 0.156 mm apart", between(1, 2048)),
      option("frames", options.frames, "Frames; each adds the motion once more", between(2, 1000)),
      option("compression", options.compression, "Axial compression a frame", between(-0.2, 0.2)),
      option("radius", options.radius_mm, "Radius of the inclusion in millimetres", above(0)),
      option("stiffness-ratio", options.stiffness_ratio, "Stiffness of the inclusion over its surroundings", above(0)),
      option("axial-shift", options.axial_shift, "Rigid motion in samples", between(-4096, 4096)),
      option("lateral-shift", options.lateral_shift, "Rigid motion in lines", between(-512, 512)),
      option("rotation", options.rotation_degrees, "Rigid rotation in degrees", between(-45, 45)),
      option("tilt", options.tilt_degrees, "Tilt of the pulse in degrees", between(-45, 45)),
      option("snr", options.snr_db, "Signal to noise ratio in dB", between(-40, 200)),
  };
}

RfMotion rf_motion(const RfOptions& options, double sample, double line, int frame) {
  // Plane strain around a disc, with the face of the probe at rest. Places are lateral + i axial, in millimetres.
  const double half_depth = options.samples * kRfSampleMm / 2;
  const std::complex<double> place((line - options.lines / 2.0) * kRfPitchMm, sample * kRfSampleMm - half_depth);
  const double k = (options.stiffness_ratio - 1) / (options.stiffness_ratio + 1);
  const double r = std::abs(place);
  const double angle = std::arg(place);
  const double q = std::pow(options.radius_mm / std::max(r, options.radius_mm), 2);
  const std::complex<double> polar(r * (1 - 2 * k * q + k * q * q) * std::cos(2 * angle),
                                   -r * (1 - k * q * q) * std::sin(2 * angle));
  const double compression = options.compression * frame;
  const std::complex<double> moved = (place + compression * polar * std::polar(1.0, angle)) *
                                     std::polar(1.0, options.rotation_degrees * kRadians * frame);
  return {((moved - place).imag() - compression * half_depth) / kRfSampleMm + options.axial_shift * frame,
          (moved - place).real() / kRfPitchMm + options.lateral_shift * frame};
}

Image<float> rf(Context& context, const RfOptions& options) {
  RfOptions checked = options;
  validate(describe(checked));
  Random random(static_cast<std::uint64_t>(options.seed));
  // Tissue beyond the frame moves into it.
  const double depth = 0.1 * options.samples + 20;
  const double width = 0.05 * options.lines + kBeamReach;
  const double area_mm2 = (options.samples + 2 * depth) * kRfSampleMm * (options.lines + 2 * width) * kRfPitchMm;
  std::vector<Scatterer> resting(static_cast<std::size_t>(125 * area_mm2));
  for (Scatterer& s : resting) {
    s = {random.uniform(-depth, options.samples + depth), random.uniform(-width, options.lines + width),
         random.normal()};
  }

  Image<float> frames({options.lines, options.samples, options.frames});
  frames.spacing_mm = {kRfPitchMm, kRfSampleMm};
  for (int frame = 0; frame < options.frames; ++frame) {
    context.progress("simulating", 1.0 * frame / options.frames);
    std::vector<Scatterer> moved = resting;
    parallel_for(context, std::ssize(moved), 4096, [&](Range part) {
      for (Index i = part.begin; i < part.end && frame > 0; ++i) {
        const RfMotion motion = rf_motion(options, moved[i].sample, moved[i].line, frame);
        moved[i].sample += motion.axial;
        moved[i].line += motion.lateral;
      }
    });
    std::ranges::sort(moved, {}, &Scatterer::line);
    echo(context, moved, options.tilt_degrees * kRadians, frames.view().slice(frame));
    add_noise({frames.row(0, frame), frames.row(0, frame + 1)}, options.snr_db,
              Random(static_cast<std::uint64_t>(options.seed), static_cast<std::uint64_t>(frame) + 1));
  }
  return frames;
}

std::pair<Image<float>, Image<float>> rf_truth(const RfOptions& options) {
  Image<float> axial({options.lines, options.samples});
  Image<float> lateral(axial.shape());
  for (int y = 0; y < options.samples; ++y) {
    for (int x = 0; x < options.lines; ++x) {
      const RfMotion motion = rf_motion(options, y, x, options.frames - 1);
      axial(x, y) = static_cast<float>(motion.axial);
      lateral(x, y) = static_cast<float>(motion.lateral);
    }
  }
  return {std::move(axial), std::move(lateral)};
}

}  // namespace biokern::simulate
