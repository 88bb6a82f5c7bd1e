// The fit's one source, inlined whole into a function for each instruction set.
#include "gel/cpu/engine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gel/cpu/fit.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes this again.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::gel::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void step_shapes(const ShapeStep& step, Range spots) {
  for (Index spot = spots.begin; spot < spots.end; ++spot) step(spot, HostTeam());
}

HWY_FLATTEN void step_heights(const HeightStep& step, Range spots) {
  for (Index spot = spots.begin; spot < spots.end; ++spot) step(spot, HostTeam());
}

}  // namespace
}  // namespace biokern::gel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::gel {

HWY_EXPORT(step_shapes);
HWY_EXPORT(step_heights);

void CpuEngine::sweep(Index count, const ShapeStep& step) const {
  parallel_for(context, count, 32, [&](Range spots) { HWY_DYNAMIC_DISPATCH(step_shapes)(step, spots); });
}

void CpuEngine::sweep(Index count, const HeightStep& step) const {
  parallel_for(context, count, 32, [&](Range spots) { HWY_DYNAMIC_DISPATCH(step_heights)(step, spots); });
}

}  // namespace biokern::gel
#endif
