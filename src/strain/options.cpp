#include "biokern/strain.hpp"

namespace biokern::strain {

OptionList describe(Options& options) {
  return {
      method_option(options.method),
      choice("estimator", options.estimator, {"coupled", "quadratic", "parabolic"},
             "How the correlation peak is located between samples"),
      option("kernel", options.kernel, "Matched window: samples x lines, or millimetres as in 1.2x0.9mm"),
      option("step", options.step, "Distance between nodes, written like the kernel"),
      option("search", options.search, "Largest displacement, written like the kernel (automatic; paper: 5x5)"),
      option("warps", options.warps, "Passes that warp the second frame and estimate again (3; windows: 2; paper: 0)",
             between(0, 10)),
      choice("refine", options.refinement, {"auto", "global", "windows"},
             "How those passes estimate: all nodes at once, or each window by the estimator"),
      option("level", options.level, "Height of the fitted contour, as a share of the peak (0.95; paper: 0.9)",
             between(0.5, 0.99)),
      option("min-correlation", options.min_correlation, "Nodes that correlate less are filled in and marked invalid",
             between(0, 1)),
      option("strain-window", options.strain_window, "Nodes in the least-squares slope; odd", between(3, 201)),
      option("sampling-rate", options.sampling_rate_hz, "Sampling rate in Hz, such as 40e6", between(1e5, 1e10)),
      option("pitch", options.pitch_mm, "Millimetres between lines", above(0)),
      option("sector-angle", options.sector_degrees, "For a convex or phased probe: degrees between the outer lines",
             between(1, 360)),
      option("apex-distance", options.apex_mm, "For a sector: millimetres from the lines' apex to the first sample",
             between(0, 1000)),
      option("sound-speed", options.sound_speed_m_s, "Speed of sound in m/s", between(100, 10000)),
  };
}

}  // namespace biokern::strain
