// The forward pass of the path search. Lanes hold neighbouring radii.
#include "lumen/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lumen/cpu/forward.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::lumen::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Costs = hn::ScalableTag<Cost>;
using Vector = hn::Vec<Costs>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Costs()));

/// The cheapest arrival from up to two moves of kStep either way.
template <int kStep>
HWY_INLINE Vector arrive(const Cost* row, Vector penalty) {
  const Costs d;
  const Vector far = hn::Min(hn::LoadU(d, row - 2 * kStep), hn::LoadU(d, row + 2 * kStep)) + penalty;
  const Vector near = hn::Min(hn::LoadU(d, row - kStep), hn::LoadU(d, row + kStep));
  return hn::Min(hn::Min(far, near) + penalty, hn::Load(d, row));
}

/// Any move of up to 8 is one of 0, 3 or 6 and one of 0, 1 or 2 the same way, so two passes of five cover all 17.
template <bool kIsPaper>
HWY_INLINE void fill_rows(const Rules& rules, ImageView<const Cost> costs, ImageView<Cost> totals, int first_ray,
                          int rows, Cost* near) {
  const Costs d;
  const Vector cap = hn::Set(d, kCostCap);
  const Vector penalty = hn::Set(d, static_cast<Cost>(rules.penalty));
  const Vector triple = hn::Set(d, static_cast<Cost>(3 * rules.penalty));
  const int first = rules.sheath / kLanes * kLanes;
  const int last = (rules.radii - 1) / kLanes * kLanes;
  const Vector before_sheath = hn::IfThenElseZero(hn::FirstN(d, static_cast<std::size_t>(rules.sheath - first)), cap);
  const Vector beyond_field = hn::IfThenZeroElse(hn::FirstN(d, static_cast<std::size_t>(rules.radii - last)), cap);
  Vector least = hn::Set(d, *std::min_element(totals.row(0) + rules.sheath, totals.row(0) + rules.radii));
  for (int row = 1, ray = first_ray; row < rows; ++row) {
    ray = ray + 1 == costs.shape.y ? 0 : ray + 1;
    const Cost* before = totals.row(row - 1);
    const Cost* own = costs.row(ray);
    Cost* target = totals.row(row);
    for (int r = first; r <= last && !kIsPaper; r += kLanes) hn::Store(arrive<1>(before + r, penalty), d, near + r);
    Vector lowest = cap;
    for (int r = first; r <= last; r += kLanes) {
      const Vector arrival = kIsPaper ? arrive<1>(before + r, penalty) : arrive<3>(near + r, triple);
      Vector total = hn::Min(hn::SaturatedAdd(arrival - least, hn::Load(d, own + r)), cap);
      if (r == first) total = hn::Max(total, before_sheath);
      if (r == last) total = hn::Max(total, beyond_field);
      hn::Store(total, d, target + r);
      lowest = hn::Min(lowest, total);
    }
    least = hn::MinOfLanes(d, lowest);
  }
}

void forward_rows(const Rules& rules, ImageView<const Cost> costs, ImageView<Cost> totals, int first_ray, int rows,
                  int start) {
  for (int radius = rules.sheath; radius < rules.radii; ++radius) {
    totals(radius, 0) = static_cast<Cost>(Rules::cost_on(start, radius, costs(radius, first_ray)));
  }
  Cost* near = totals.row(totals.shape.y - 1);
  if (rules.is_paper) {
    fill_rows<true>(rules, costs, totals, first_ray, rows, near);
  } else {
    fill_rows<false>(rules, costs, totals, first_ray, rows, near);
  }
}

}  // namespace
}  // namespace biokern::lumen::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::lumen::cpu {

HWY_EXPORT(forward_rows);

void forward(const Rules& rules, ImageView<const Cost> costs, ImageView<Cost> totals, int first_ray, int rows,
             int start) {
  HWY_DYNAMIC_DISPATCH(forward_rows)(rules, costs, totals, first_ray, rows, start);
}

}  // namespace biokern::lumen::cpu
#endif
