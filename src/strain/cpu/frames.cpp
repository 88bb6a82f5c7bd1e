// Passes over whole frames: loading, filtering and warping.
#include <array>

#include "core/parallel.hpp"
#include "strain/cpu/kernels.hpp"
#include "strain/sinc.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "strain/cpu/frames.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::strain::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

FrameStatistics load_frame(ImageView<const float> frame, Plane plane) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> bits;
  const int lanes = static_cast<int>(hn::Lanes(d));
  // Magnitudes order like their bits, and NaN lies above them all.
  auto highest = hn::Zero(bits);
  std::fill(plane.at(-plane.border.z, -plane.border.x), plane.at(0, 0), 0.0F);
  for (int z = 0; z < plane.size.z; ++z) {
    float* row = plane.at(z, 0);
    std::fill_n(std::copy_n(frame.row(z), plane.size.x, row), 2 * plane.border.x, 0.0F);
    for (int x = 0; x < plane.size.x; x += lanes) {
      highest = hn::Max(highest, hn::BitCast(bits, hn::Abs(hn::LoadU(d, row + x))));
    }
  }
  std::fill(plane.at(plane.size.z, 0), plane.at(plane.size.z + plane.border.z, -plane.border.x), 0.0F);

  FrameStatistics statistics{.peak = hn::GetLane(hn::BitCast(d, hn::MaxOfLanes(bits, highest)))};
  const auto scale = hn::Set(d, scale_for(statistics.peak));
  for (int z = 0; z < plane.size.z; ++z) {
    auto sum = hn::Zero(d);
    auto squares = hn::Zero(d);
    auto products = hn::Zero(d);
    for (int x = 0; x < plane.size.x; x += lanes) {
      const auto sample = hn::LoadU(d, plane.at(z, x)) * scale;
      hn::StoreU(sample, d, plane.at(z, x));
      sum += sample;
      squares = hn::MulAdd(sample, sample, squares);
      products = hn::MulAdd(sample, hn::LoadU(d, plane.at(z - 1, x)), products);
    }
    statistics.sum += hn::GetLane(hn::SumOfLanes(d, sum));
    statistics.squares += hn::GetLane(hn::SumOfLanes(d, squares));
    statistics.products += hn::GetLane(hn::SumOfLanes(d, products));
  }
  return statistics;
}

/// As `BandPass`, in the same order of operations.
void filter_rows(Plane raw, const Band& band, Plane filtered, Range rows) {
  const hn::ScalableTag<float> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  for (auto z = static_cast<int>(rows.begin) - filtered.border.z; z < rows.end - filtered.border.z; ++z) {
    std::fill_n(filtered.at(z, -filtered.border.x), filtered.stride(), 0.0F);
    if (!raw.holds(z, 0)) continue;
    std::array<const float*, 2 * Band::kLongestReach + 1> sources{};
    const int reach = std::max(band.reach, 2);
    for (int k = -reach; k <= reach; ++k)
      sources[Band::kLongestReach + k] = raw.at(Band::mirrored(z + k, raw.size.z), 0);
    for (int x = 0; x < raw.size.x; x += lanes) {
      const auto at = [&](int k) HWY_ATTR { return hn::LoadU(d, sources[Band::kLongestReach + k] + x); };
      auto sum = hn::Set(d, band.taps[0]) * at(0);
      for (int k = 1; k <= band.reach; ++k) sum += hn::Set(d, band.taps[k]) * (at(-k) + at(k));
      const auto is_padding = hn::Abs(at(-2) | at(-1) | at(0) | at(1) | at(2)) == hn::Zero(d);
      hn::StoreU(hn::IfThenZeroElse(is_padding, sum), d, filtered.at(z, x));
    }
  }
}

/// Lanes hold the lateral taps of one sample.
HWY_INLINE float interpolate(const float* samples, Index stride, const float* along, const float* across) {
  const hn::CappedTag<float, kTaps> d;
  auto total = hn::Zero(d);
  for (std::size_t x = 0; x < kTaps; x += hn::Lanes(d)) {
    auto lines = hn::Zero(d);
    BIOKERN_UNROLL
    for (int k = 0; k < kTaps; ++k) {
      lines = hn::MulAdd(hn::Set(d, along[k]), hn::LoadU(d, samples + k * stride + x), lines);
    }
    total = hn::MulAdd(lines, hn::LoadU(d, across + x), total);
  }
  return hn::GetLane(hn::SumOfLanes(d, total));
}

void warp_rows(Plane b, Field field, Plane warped, Range rows) {
  constexpr int kRun = 64;
  const float* weights = warp_weights().data();
  const int end = warped.size.x + warped.border.x;
  for (int first = -warped.border.x; first < end; first += kRun) {
    std::array<Field::Place, kRun> columns{};
    for (int k = 0; k < kRun; ++k) columns[k] = field.column_at(static_cast<float>(first + k));
    // The field on the rows of nodes above and below changes only when the next row of nodes is reached.
    std::array<Shift, kRun> above{};
    std::array<Shift, kRun> below{};
    int current = -1;
    for (auto z = static_cast<int>(rows.begin) - warped.border.z; z < rows.end - warped.border.z; ++z) {
      const Field::Place row = field.row_at(static_cast<float>(z));
      for (int k = 0; k < kRun && row.low != current; ++k) {
        above[k] = field.on_row(row.low, columns[k]);
        below[k] = field.on_row(row.high, columns[k]);
      }
      current = row.low;
      std::array<Taps, kRun> along;
      std::array<Taps, kRun> across;
      for (int k = 0; k < kRun; ++k) {
        const Shift shift = Field::mix(above[k], below[k], row.share);
        along[k] = taps_at(z, shift.z, b.size.z);
        across[k] = taps_at(first + k, shift.x, b.size.x);
      }
      for (int k = 0; k < std::min(kRun, end - first); ++k) {
        *warped.at(z, first + k) = interpolate(b.at(along[k].first, across[k].first), b.stride(),
                                               weights + along[k].weights, weights + across[k].weights);
      }
    }
  }
}

}  // namespace
}  // namespace biokern::strain::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::strain::cpu {

HWY_EXPORT(load_frame);
HWY_EXPORT(filter_rows);
HWY_EXPORT(warp_rows);

FrameStatistics load(ImageView<const float> frame, Plane plane) {
  return HWY_DYNAMIC_DISPATCH(load_frame)(frame, plane);
}

void filter(Context& context, Plane raw, const Band& band, Plane filtered) {
  parallel_for(context, filtered.padded().z, 64,
               [&](Range rows) { HWY_DYNAMIC_DISPATCH(filter_rows)(raw, band, filtered, rows); });
}

void warp(Context& context, Plane b, Field field, Plane warped) {
  constexpr Index kBand = 32;
  parallel_tasks(context, divide_up<Index>(warped.padded().z, kBand), [&](Index band, int /*worker*/) {
    const Range rows{band * kBand, std::min<Index>((band + 1) * kBand, warped.padded().z)};
    HWY_DYNAMIC_DISPATCH(warp_rows)(b, field, warped, rows);
  });
}

}  // namespace biokern::strain::cpu
#endif
