// Looping over a row with vectors. Included once for each instruction set, after <hwy/highway.h>.
#if defined(BIOKERN_OPS_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BIOKERN_OPS_CPU_LANES_INL
#undef BIOKERN_OPS_CPU_LANES_INL
#else
#define BIOKERN_OPS_CPU_LANES_INL
#endif

#include <hwy/highway.h>

#include "biokern/core/geometry.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::ops::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `body(d, x)` for whole vectors of `T` from x = 0, then for the rest of `count` one lane at a time.
template <class T, class Body>
HWY_INLINE void for_lanes(Index count, const Body& body) {
  const hn::ScalableTag<T> whole;
  const auto lanes = static_cast<Index>(hn::Lanes(whole));
  Index x = 0;
  for (; x + lanes <= count; x += lanes) body(whole, x);
  for (; x < count; ++x) body(hn::CappedTag<T, 1>(), x);
}

/// As `for_lanes`, but ends with a whole vector that repeats some lanes: for a `body` that can run twice on them.
template <class T, class Body>
HWY_INLINE void for_lanes_overlapping(Index count, const Body& body) {
  const hn::ScalableTag<T> whole;
  const auto lanes = static_cast<Index>(hn::Lanes(whole));
  if (count < lanes) return for_lanes<T>(count, body);
  for (Index x = 0; x < count; x += lanes) body(whole, x + lanes <= count ? x : count - lanes);
}

}  // namespace biokern::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
