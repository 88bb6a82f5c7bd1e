// The likeliest reflection from metal on each ray. Lanes hold neighbouring radii.
#include "lumen/cpu/kernels.hpp"
#include "lumen/echo.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lumen/cpu/echoes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::lumen::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// As `likeliest_echo`.
HWY_INLINE int likeliest(const Rules& rules, Ray wall, const Byte* blurred, const Byte* opened) {
  const hn::ScalableTag<Byte> d;
  const hn::Repartition<std::uint16_t, decltype(d)> pairs;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const int end = echo_end(rules, wall);
  const auto scores = [&](int r) HWY_ATTR {
    const auto at = [&](int steps) HWY_ATTR { return hn::LoadU(d, opened + r + Index{steps} * kEchoStep); };
    const auto own = hn::LoadU(d, blurred + r);
    const auto score = hn::AverageRound(own - at(0), hn::SaturatedSub(own, hn::Max(at(1), hn::Max(at(2), at(3)))));
    return r + lanes <= end ? score : hn::IfThenElseZero(hn::FirstN(d, static_cast<std::size_t>(end - r)), score);
  };
  auto most = hn::Zero(d);
  for (int r = rules.blank; r < end; r += lanes) most = hn::Max(most, scores(r));
  const auto both = hn::BitCast(pairs, most);
  const auto highest = hn::GetLane(hn::MaxOfLanes(pairs, hn::Max(both, hn::ShiftLeft<8>(both)))) >> 8;
  for (int r = rules.blank; r < end; r += lanes) {
    const auto lane = hn::FindFirstTrue(d, scores(r) == hn::Set(d, static_cast<Byte>(highest)));
    if (lane >= 0) return r + static_cast<int>(lane);
  }
  return rules.blank;
}

void search(const Rules& rules, ImageView<const Byte> blurred, ImageView<const Byte> opened, Trace& trace) {
  for (int ray = 0; ray < kRays; ++ray) {
    trace.echoes[ray] = echo_at(rules, trace.levels, blurred.data, opened.data, blurred.row_stride, ray,
                                likeliest(rules, trace.rays[ray], blurred.row(ray), opened.row(ray)));
  }
}

}  // namespace
}  // namespace biokern::lumen::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::lumen::cpu {

HWY_EXPORT(search);

void find_echoes(const Rules& rules, ImageView<const Byte> blurred, ImageView<const Byte> opened, Trace& trace) {
  HWY_DYNAMIC_DISPATCH(search)(rules, blurred, opened, trace);
}

}  // namespace biokern::lumen::cpu
#endif
