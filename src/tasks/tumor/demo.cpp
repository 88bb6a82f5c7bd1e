// The tumour section of `biokern demo`.
#include <fmt/core.h>

#include "biokern/simulate/ct.hpp"
#include "report/tumor.hpp"
#include "tasks/demo/sections.hpp"

namespace biokern::tasks {

Demonstration demonstrate_tumor(Context& context) {
  const simulate::CtPhantom phantom = simulate::ct(context, {.size = 384, .slices = 36});
  const tumor::Result result = tumor::segment(context, phantom.image, std::array{phantom.prompt});
  const tumor::Agreement agreement = tumor::compare(result.mask, phantom.truth);
  const tumor::Measurements& found = result.lesions.front().measurements;
  const double voxel_ml = found.volume_mm3 / found.voxels / 1000;
  const Index slice = phantom.image.shape().z / 2;
  return {
      "Liver tumour",
      "A lobed tumour in a simulated liver CT, cut out in 3-D from one box and one stroke. The middle slice is shown.",
      report::slice_view({phantom.image, {}, phantom.truth}, {phantom.prompt.box, {}, {}}, slice, 512),
      report::slice_view({phantom.image, result.mask, {}}, phantom.prompt, slice, 512),
      {{"Dice", fmt::format("{:.3f}", agreement.dice)},
       {"Volume", fmt::format("{:.1f} mL", found.voxels * voxel_ml)},
       {"True volume", fmt::format("{:.1f} mL", std::ranges::count(phantom.truth, 1) * voxel_ml)}}};
}

}  // namespace biokern::tasks
