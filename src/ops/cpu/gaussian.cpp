#include "ops/gaussian.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/gaussian.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::ops::cpu::HWY_NAMESPACE {
namespace {

void weigh_row(const float* const* lines, std::span<const float> weights, Index width, float* out) {
  for_lanes_overlapping<float>(width, [=](auto d, Index x) HWY_ATTR {
    auto sum = hn::Set(d, weights[0]) * hn::LoadU(d, lines[0] + x);
    for (Index k = 1; k < std::ssize(weights); ++k) {
      sum += hn::Set(d, weights[k]) * (hn::LoadU(d, lines[-k] + x) + hn::LoadU(d, lines[k] + x));
    }
    hn::StoreU(sum, d, out + x);
  });
}

}  // namespace
}  // namespace biokern::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::ops::cpu {

HWY_EXPORT(weigh_row);

void weigh_lines(const float* const* lines, std::span<const float> weights, Index width, float* out) {
  HWY_DYNAMIC_DISPATCH(weigh_row)(lines, weights, width, out);
}

}  // namespace biokern::ops::cpu
#endif
