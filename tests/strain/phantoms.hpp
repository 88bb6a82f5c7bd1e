// Small simulated pairs, and how far a result lies from their truth or from another result.
#pragma once

#include <cmath>
#include <vector>

#include "biokern/simulate/rf.hpp"
#include "biokern/strain.hpp"
#include "support/backends.hpp"

namespace biokern::strain {

struct Phantom {
  simulate::RfOptions truth;
  Image<float> frames;

  explicit Phantom(const simulate::RfOptions& options) : truth(options) {
    Context context;
    frames = simulate::rf(context, truth);
  }

  [[nodiscard]] ImageView<const float> frame(Index i) const { return frames.view().slice(i); }
  [[nodiscard]] Result track(Context& context, const Options& options = {}) const {
    return strain::track(context, frame(0), frame(1), options);
  }

  /// The RMS error of the valid nodes, in samples and lines.
  [[nodiscard]] simulate::RfMotion error(const Result& result, int last = 1) const {
    simulate::RfMotion sum;
    double count = 0;
    for (Index y = 0; y < result.valid.shape().y; ++y) {
      for (Index x = 0; x < result.valid.shape().x; ++x) {
        if (result.valid(x, y) == 0) continue;
        const auto motion =
            rf_motion(truth, static_cast<double>(result.samples[y]), static_cast<double>(result.lines[x]), last);
        sum.axial += std::pow(result.axial(x, y) - motion.axial, 2);
        sum.lateral += std::pow(result.lateral(x, y) - motion.lateral, 2);
        ++count;
      }
    }
    return {std::sqrt(sum.axial / count), std::sqrt(sum.lateral / count)};
  }
};

/// Succeeds if 99.9% of the nodes that are valid in either result are so in both, and agree within 0.001.
inline ::testing::AssertionResult agree(const Result& a, const Result& b) {
  if (a.samples != b.samples || a.lines != b.lines) return ::testing::AssertionFailure() << "the grids differ";
  Index valid = 0;
  Index differing = 0;
  for (Index i = 0; i < a.valid.size(); ++i) {
    if (a.valid[i] == 0 && b.valid[i] == 0) continue;
    ++valid;
    const auto close = [&](const Image<float> Result::* field) {
      return std::abs((a.*field)[i] - (b.*field)[i]) <= 1e-3;
    };
    const bool same = a.valid[i] == b.valid[i] && close(&Result::axial) && close(&Result::lateral) &&
                      close(&Result::correlation) && close(&Result::axial_strain);
    differing += same ? 0 : 1;
  }
  if (valid > 0 && differing * 1000 <= valid) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << differing << " of " << valid << " valid nodes differ";
}

/// Odd sizes, and a band of zeros at the bottom.
inline Phantom awkward_phantom() {
  Phantom phantom({.samples = 403, .lines = 53, .compression = 0.008, .radius_mm = 2, .lateral_shift = 0.3});
  for (Index z = 0; z < 2; ++z) std::fill(phantom.frames.row(330, z), phantom.frames.row(403, z), 0.0F);
  return phantom;
}

/// Settings that take every path through the tuned kernels.
inline std::vector<Options> awkward_options() {
  return {{},
          {.method = Method::paper},
          {.method = Method::paper, .estimator = Estimator::parabolic, .step = {7, 9}, .search = Extent{9, 0}},
          {.estimator = Estimator::quadratic, .kernel = {45, 19}, .step = {15, 7}, .warps = 1},
          {.kernel = {31, 7}, .step = {40, 9}, .search = Extent{30, 3}, .warps = 1},
          {.kernel = {301, 51}, .step = {200, 3}, .warps = 0}};
}

}  // namespace biokern::strain
