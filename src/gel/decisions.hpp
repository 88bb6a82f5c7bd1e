// The default detector's decisions on the host, from samples and short lists.
#pragma once

#include "gel/plan.hpp"

namespace biokern::gel {

/// One pixel of the sample.
struct Probe {
  Level top_hat;
  /// The greatest top-hat within a spot sigma.
  Level nearby;
  /// The distance from the median-filtered level.
  Level roughness;
  /// The median-filtered level, and the opening under it.
  Level level;
  Level ground;
};

struct Calibration {
  Floor floor;
  /// The greatest top-hat.
  int top = 0;
  /// The input's own step, and the roughness of ordinary pixels; in levels.
  double quantum = 1;
  double roughness = 0;
  /// The numbers of the probes that lie on the barest quarter of the gel.
  std::vector<std::uint32_t> bare;
};

[[nodiscard]] Calibration calibrate(const Plan& plan, Quantiser quantiser, const std::vector<Probe>& probes);

inline constexpr int kScales = 3;

/// The blur of one scale, from the finest up.
[[nodiscard]] double scale_sigma(const Plan& plan, int scale);

/// The standard deviation of the white noise that would give twists of these sizes at the bare probes, after a blur by
/// `taps`.
[[nodiscard]] double white_noise(const Calibration& calibration, const std::vector<float>& twists,
                                 const std::vector<float>& taps);
/// The standard deviation of a second derivative of unit white noise after that blur.
[[nodiscard]] double curvature_gain(const std::vector<float>& taps);

/// Adds the `peaks` of a coarser scale that lie over `distance` from every marker so far. Both are in raster order.
void add_peaks(Shape shape, const std::vector<Candidate>& peaks, double distance, std::vector<Marker>& markers);
/// Puts one marker on each flat top, in place of all those on it and around its rim.
void add_flat_tops(const Plan& plan, Shape shape, const std::vector<Candidate>& level_pixels,
                   std::vector<Marker>& markers);

}  // namespace biokern::gel
