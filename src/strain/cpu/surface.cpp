// The quarter-lag surface of each node: its cross terms interpolated along both axes, times the norms.
#include <array>

#include "core/parallel.hpp"
#include "strain/cpu/kernels.hpp"
#include "strain/sinc.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "strain/cpu/surface.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::strain::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));
constexpr int kStride = 32;
constexpr int kColumns = round_up(kSurfaceSize, kLanes);

/// What each whole lateral lag gives to each column of the surface.
using Spreading = std::array<std::array<float, kStride>, kCrossSize>;

Spreading make_spreading() {
  Spreading spreading{};
  for (int x = 0; x < kSurfaceSize; ++x) {
    for (int k = 0; k < kTaps && x / kPhases + k < kCrossSize; ++k) {
      spreading[x / kPhases + k][x] = phase_weights()[x % kPhases][k];
    }
  }
  return spreading;
}

HWY_INLINE void fill_surface(const Match& match, int i, int j, Cell lag, const Spreading& spreading,
                             const PhaseWeights& weights, float* surface) {
  const Floats d;
  const Cell corner = match.nodes.corner(i, j);
  const float* cross = match.cross.at(match.nodes.index(i, j), lag.z - kCrossReach, lag.x - kCrossReach);
  const float* norms = match.norms.at(corner.z + lag.z - kSurfaceReach, corner.x + lag.x - kSurfaceReach);
  const Vector a_norm = hn::Set(d, match.a_norm(i, j));
  for (int x = 0; x < kColumns; x += kLanes) {
    std::array<Vector, kCrossSize> rows;
    rows.fill(hn::Zero(d));
    for (int k = x / kPhases; k < std::min((x + kLanes - 1) / kPhases + kTaps, kCrossSize); ++k) {
      const Vector weight = hn::LoadU(d, &spreading[k][x]) * a_norm;
      BIOKERN_UNROLL
      for (int z = 0; z < kCrossSize; ++z) {
        rows[z] = hn::MulAdd(hn::Set(d, cross[z * match.cross.columns() + k]), weight, rows[z]);
      }
    }
    BIOKERN_UNROLL
    for (int z = 0; z < kSurfaceSize; ++z) {
      Vector sum = rows[z / kPhases + kTapsBefore];
      if (z % kPhases != 0) {
        sum = hn::Zero(d);
        BIOKERN_UNROLL
        for (int k = 0; k < kTaps; ++k)
          sum = hn::MulAdd(hn::Set(d, weights[z % kPhases][k]), rows[z / kPhases + k], sum);
      }
      hn::Store(sum * hn::LoadU(d, norms + z * match.norms.stride() + x), d, surface + Index{z} * kStride + x);
    }
  }
}

void refine_rows(const Match& match, PeakRule rule, Range rows, Estimate* estimates) {
  static const Spreading spreading = make_spreading();
  const PhaseWeights& weights = phase_weights();
  alignas(64) std::array<float, Index{kSurfaceSize} * kStride> surface;
  for (auto i = static_cast<int>(rows.begin); i < rows.end; ++i) {
    for (int j = 0; j < match.nodes.count.x; ++j) {
      Estimate& estimate = estimates[match.nodes.index(i, j)];
      fill_surface(match, i, j, whole_lag(estimate), spreading, weights, surface.data());
      locate_peak(Surface<float>{surface.data(), kStride}, rule, estimate);
    }
  }
}

}  // namespace
}  // namespace biokern::strain::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::strain::cpu {

HWY_EXPORT(refine_rows);

void refine(Context& context, const Match& match, PeakRule rule, Estimate* estimates) {
  parallel_for(context, match.nodes.count.z, 2,
               [&](Range rows) { HWY_DYNAMIC_DISPATCH(refine_rows)(match, rule, rows, estimates); });
}

}  // namespace biokern::strain::cpu
#endif
