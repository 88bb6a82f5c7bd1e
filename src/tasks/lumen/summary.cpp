#include "tasks/lumen/summary.hpp"

namespace biokern::tasks {
namespace {

using io::Json;

Json number(std::optional<double> value) { return value ? Json(*value) : Json(); }
Json area(const std::optional<lumen::Site>& site) { return site ? Json(site->area_mm2) : Json(); }

Json describe(const lumen::Result& result, const std::optional<lumen::Site>& site) {
  if (!site) return {};
  return {
      {"frame", site->frame}, {"position_mm", result.frames[site->frame].position_mm}, {"area_mm2", site->area_mm2}};
}

Json describe(const lumen::Result& result, const lumen::Stent& stent) {
  const bool is_found = !stent.struts.empty();
  return {{"struts", stent.struts.size()},
          {"malapposed_struts", std::ranges::count_if(stent.struts, &lumen::Strut::malapposed)},
          {"malapposed_stretches", stent.malappositions.size()},
          {"first_frame", is_found ? Json(stent.frames.begin) : Json()},
          {"last_frame", is_found ? Json(stent.frames.end - 1) : Json()},
          {"minimum_stent_area_mm2", area(stent.minimum)},
          {"expansion", number(stent.expansion)},
          {"minimum", describe(result, stent.minimum)},
          {"reference_before", describe(result, stent.reference_before)},
          {"reference_after", describe(result, stent.reference_after)}};
}

Json describe(const lumen::Comparison& comparison) {
  const lumen::FramePair& narrowest = comparison.narrowest();
  return {{"matched_frames", comparison.pairs.size()},
          {"offset_mm", comparison.offset_mm},
          {"rotation_degrees", comparison.rotation_degrees},
          {"agreement", comparison.agreement},
          {"mean_gain_mm2", comparison.mean_gain_mm2()},
          {"at_baseline_minimum",
           {{"frame", narrowest.now.frame},
            {"baseline_frame", narrowest.baseline.frame},
            {"area_mm2", narrowest.now.area_mm2},
            {"baseline_area_mm2", narrowest.baseline.area_mm2},
            {"gain_mm2", narrowest.gain_mm2()}}}};
}

}  // namespace

Json summary_of(const lumen::Result& result, const std::optional<lumen::Comparison>& comparison) {
  const lumen::Summary& summary = result.summary;
  Json json{{"frames", result.frames.size()},
            {"flagged_frames", std::ranges::count_if(result.frames, &lumen::Frame::flagged)},
            {"minimal_lumen_area_mm2", area(summary.minimum)},
            {"area_stenosis", number(summary.area_stenosis)},
            {"diameter_stenosis", number(summary.diameter_stenosis)},
            {"lesion_length_mm", number(summary.lesion_length_mm)},
            {"volume_mm3", number(summary.volume_mm3)},
            {"lesions", summary.lesions.size()},
            {"cautions", to_string(summary.cautions)},
            {"minimum", describe(result, summary.minimum)},
            {"flagged_minimum", describe(result, summary.flagged_minimum)},
            {"reference_before", describe(result, summary.reference_before)},
            {"reference_after", describe(result, summary.reference_after)}};
  if (result.stent) json["stent"] = describe(result, *result.stent);
  if (comparison) json["baseline"] = describe(*comparison);
  return json;
}

}  // namespace biokern::tasks
