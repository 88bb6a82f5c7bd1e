#include "strain/literal.hpp"

#include "strain/peak.hpp"
#include "strain/sinc.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "strain/literal.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using strain::Cell;
using strain::kPhases;
using strain::kSurfaceReach;
using strain::kSurfaceSize;
using strain::kTaps;
using strain::kTapsBefore;

constexpr int kBorder = 32;
constexpr int kWidest = 16;

/// The correlation of a window, whose rows are padded with zeros to kWidest, but for its own norm.
HWY_INLINE float correlate(const float* window, const float* b, Index stride, Cell kernel) {
  const hn::CappedTag<float, kWidest> d;
  float ab = 0;
  float bb = 0;
  for (int x = 0; x < kernel.x; x += static_cast<int>(hn::Lanes(d))) {
    // Four sums of each kind hide the latency of the additions.
    std::array products{hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    std::array squares = products;
    const auto add = [&](Index z, int k) HWY_ATTR {
      const auto sample = hn::LoadU(d, b + z * stride + x);
      products[k] = hn::MulAdd(hn::Load(d, window + z * kWidest + x), sample, products[k]);
      squares[k] = hn::MulAdd(sample, sample, squares[k]);
    };
    int z = 0;
    for (; z + 4 <= kernel.z; z += 4) {
      for (int k = 0; k < 4; ++k) add(z + k, k);
    }
    for (; z < kernel.z; ++z) add(z, 0);
    const auto inside = hn::FirstN(d, static_cast<std::size_t>(kernel.x - x));
    ab += hn::GetLane(hn::SumOfLanes(d, products[0] + products[1] + products[2] + products[3]));
    bb += hn::GetLane(hn::SumOfLanes(d, hn::IfThenElseZero(inside, squares[0] + squares[1] + squares[2] + squares[3])));
  }
  return ab * strain::inverse_norm(bb);
}

/// A slice for each pair of phases, with a border of zeros.
Image<float> shifted_copies(ImageView<const float> frame) {
  Image<float> copies(
      {frame.shape.x + Index{2} * kBorder, frame.shape.y + Index{2} * kBorder, Index{kPhases} * kPhases});
  for (Index y = 0; y < frame.shape.y; ++y) std::copy_n(frame.row(y), frame.shape.x, &copies(kBorder, y + kBorder));
  const Index stride = copies.shape().x;
  for (int copy = 1; copy < kPhases * kPhases; ++copy) {
    const bool is_axial = copy % kPhases == 0;
    const auto weights = strain::phase_weights()[is_axial ? copy / kPhases : copy % kPhases];
    const Index step = is_axial ? stride : 1;
    const float* source = copies.row(0, is_axial ? 0 : copy - copy % kPhases);
    float* HWY_RESTRICT target = copies.row(0, copy);
    for (Index i = kTaps * stride; i < (copies.shape().y - kTaps) * stride; ++i) {
      float sum = 0;
      for (int k = 0; k < kTaps; ++k) sum += weights[k] * source[i + (k - kTapsBefore) * step];
      target[i] = sum;
    }
  }
  return copies;
}

Image<float> track_literally(ImageView<const float> pre, ImageView<const float> post, const strain::Result& like) {
  constexpr int kSearch = 5;
  const Image<float> copies = shifted_copies(post);
  const Cell kernel{static_cast<int>(like.settings.kernel.axial), static_cast<int>(like.settings.kernel.lateral)};
  Image<float> axial(like.axial.shape());
  Image<float> window({kWidest, kernel.z});
  for (Index node = 0; node < axial.size(); ++node) {
    const Index top = like.samples[node / axial.shape().x] - kernel.z / 2;
    const Index left = like.lines[node % axial.shape().x] - kernel.x / 2;
    for (int z = 0; z < kernel.z; ++z) std::copy_n(&pre(left, top + z), kernel.x, window.row(z));
    const auto rho = [&](int z, int x, int copy) HWY_ATTR {
      return correlate(window.data(), &copies(left + x + kBorder, top + z + kBorder, copy), copies.shape().x, kernel);
    };
    Cell lag;
    float best = -INFINITY;
    for (int z = -kSearch; z <= kSearch; ++z) {
      for (int x = -kSearch; x <= kSearch; ++x) {
        const float value = rho(z, x, 0);
        if (value > best) lag = {z, x};
        best = std::max(best, value);
      }
    }
    // Copy by copy, so that each one's samples stay in the cache.
    std::array<float, Index{kSurfaceSize} * kSurfaceSize> surface{};
    for (int copy = 0; copy < kPhases * kPhases; ++copy) {
      for (int z = copy / kPhases; z < kSurfaceSize; z += kPhases) {
        for (int x = copy % kPhases; x < kSurfaceSize; x += kPhases) {
          surface[z * kSurfaceSize + x] =
              rho(lag.z + z / kPhases - kSurfaceReach, lag.x + x / kPhases - kSurfaceReach, copy);
        }
      }
    }
    strain::Estimate estimate{.shift = {static_cast<float>(lag.z), static_cast<float>(lag.x)}};
    locate_peak(strain::Surface<float>{surface.data(), kSurfaceSize}, {strain::Estimator::coupled, 0.9F}, estimate);
    axial[node] = estimate.shift.z;
  }
  return axial;
}

}  // namespace
}  // namespace biokern::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::bench {

HWY_EXPORT(track_literally);

Image<float> literal_axial(ImageView<const float> pre, ImageView<const float> post, const strain::Result& like) {
  return HWY_DYNAMIC_DISPATCH(track_literally)(pre, post, like);
}

}  // namespace biokern::bench
#endif
