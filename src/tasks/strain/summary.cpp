#include "tasks/strain/summary.hpp"

namespace biokern::tasks {

io::Json summary_of(const strain::Result& result) {
  return {{"geometry", result.settings.sector_degrees ? "sector" : "taken as linear"},
          {"nodes", result.valid.size()},
          {"valid_share", result.valid_share},
          {"mean_correlation", result.mean_correlation},
          {"fallback_share", result.fallback_share},
          {"quality", result.quality},
          {"mean_axial_strain", strain::score_of(result, 0, 1).mean_axial_strain}};
}

io::Json summary_of(const strain::RegionStatistics& region) {
  return {{"nodes", region.nodes}, {"mean_strain", region.mean}, {"deviation", region.deviation}, {"snr", region.snr}};
}

io::Json summary_of(const strain::Contrast& contrast) {
  return {{"strain_ratio", contrast.strain_ratio},
          {"cnr", contrast.cnr},
          {"edge_width_mm", contrast.edge_width_mm},
          {"target", summary_of(contrast.target)},
          {"background", summary_of(contrast.background)}};
}

void warn_unless_calibrated(Context& context, const strain::Result& result) {
  if ((result.spacing_mm.x || result.settings.sector_degrees) && result.spacing_mm.y) return;
  context.warn(
      {"unknown_spacing", result.spacing_mm.y ? "pitch" : "sampling-rate",
       say("without --sampling-rate and --pitch, shear and millimetres are NaN and pictures are not to scale")});
}

}  // namespace biokern::tasks
