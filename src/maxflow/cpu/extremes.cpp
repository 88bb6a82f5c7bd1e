#include "maxflow/cpu/extremes.hpp"

#include <mutex>

#include "core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "maxflow/cpu/extremes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::maxflow::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

Extremes scan_rows(const ImageView<const Capacity>& plane, Range rows) {
  const hn::ScalableTag<Capacity> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  auto least = hn::Zero(d);
  auto greatest = hn::Zero(d);
  const auto include = [&](auto values) HWY_ATTR {
    least = hn::Min(least, values);
    greatest = hn::Max(greatest, values);
  };
  for (Index i = rows.begin; i < rows.end; ++i) {
    const Capacity* row = plane.row(i % plane.shape.y, i / plane.shape.y);
    Index x = 0;
    for (; x + lanes <= plane.shape.x; x += lanes) include(hn::LoadU(d, row + x));
    for (; x < plane.shape.x; ++x) include(hn::Set(d, row[x]));
  }
  return {hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, greatest))};
}

}  // namespace biokern::maxflow::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::maxflow {

HWY_EXPORT(scan_rows);

Extremes extremes(Context& context, ImageView<const Capacity> plane) {
  Extremes all;
  std::mutex mutex;
  parallel_for(context, plane.shape.y * plane.shape.z, (Index{1} << 19) / (plane.shape.x + 1) + 1, [&](Range rows) {
    const Extremes part = HWY_DYNAMIC_DISPATCH(scan_rows)(plane, rows);
    const std::scoped_lock lock(mutex);
    all = {std::min(all.least, part.least), std::max(all.greatest, part.greatest)};
  });
  return all;
}

}  // namespace biokern::maxflow
#endif
