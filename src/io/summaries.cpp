#include "io/summaries.hpp"

namespace biokern::io {

Json summary_of(const gel::Comparison& comparison) {
  return {{"groups", comparison.statistics.groups},
          {"spots", comparison.volumes.size()},
          {"picked", std::ranges::count(comparison.statistics.differences, true, &gel::Difference::picked)},
          {"least_correlation", std::ranges::min(comparison.warps, {}, &gel::Warp::correlation).correlation}};
}

Json summary_of(const tumor::Agreement& agreement) {
  const std::string unit = agreement.in_mm ? "_mm" : "";
  return {{"dice", agreement.dice},
          {"overlap", agreement.overlap},
          {"mean_surface_distance" + unit, agreement.mean_distance},
          {"surface_distance_95" + unit, agreement.distance_95},
          {"hausdorff_distance" + unit, agreement.hausdorff}};
}

Json summary_of(const lumen::Result& result) {
  const auto number = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  const auto site = [&](const std::optional<lumen::Site>& place) -> Json {
    if (!place) return {};
    return {{"frame", place->frame},
            {"position_mm", static_cast<double>(place->frame) * result.settings.frame_pitch_mm.value_or(NAN)},
            {"area_mm2", place->area_mm2}};
  };
  const lumen::Summary& summary = result.summary;
  return {{"frames", result.frames.size()},
          {"flagged_frames", std::ranges::count_if(result.frames, &lumen::Doubts::any, &lumen::Frame::doubts)},
          {"minimal_lumen_area_mm2", summary.minimum ? Json(summary.minimum->area_mm2) : Json()},
          {"area_stenosis", number(summary.area_stenosis)},
          {"lesion_length_mm", number(summary.lesion_length_mm)},
          {"volume_mm3", number(summary.volume_mm3)},
          {"minimum", site(summary.minimum)},
          {"flagged_minimum", site(summary.flagged_minimum)},
          {"reference_before", site(summary.reference_before)},
          {"reference_after", site(summary.reference_after)}};
}

Json summary_of(const strain::Result& result) {
  return {{"nodes", result.valid.size()},
          {"valid_share", result.valid_share},
          {"mean_correlation", result.mean_correlation},
          {"fallback_share", result.fallback_share},
          {"quality", result.quality},
          {"mean_axial_strain", strain::score_of(result, 0, 1).mean_axial_strain}};
}

Json summary_of(const strain::RegionStatistics& region) {
  return {{"nodes", region.nodes}, {"mean_strain", region.mean}, {"deviation", region.deviation}, {"snr", region.snr}};
}

Json summary_of(const strain::Contrast& contrast) {
  return {{"strain_ratio", contrast.strain_ratio},
          {"cnr", contrast.cnr},
          {"target", summary_of(contrast.target)},
          {"background", summary_of(contrast.background)}};
}

std::vector<std::pair<std::string, Index>> counts(const cgra::Result& result) {
  const cgra::Traffic& traffic = result.traffic;
  return {{"cycles", result.cycles},
          {"configuration_cycles", std::ssize(result.graph.nodes)},
          {"pes_used", result.pes_used},
          {"loads", traffic.loads},
          {"stores", traffic.stores},
          {"cache_misses", traffic.cache_misses},
          {"merged_misses", traffic.merged_misses},
          {"bank_conflicts", traffic.bank_conflicts},
          {"miss_register_stalls", traffic.miss_register_stalls},
          {"write_backs", traffic.write_backs},
          {"dram_row_hits", traffic.dram_row_hits},
          {"dram_refreshes", traffic.dram_refreshes}};
}

Json summary_of(const cgra::Result& result, const cgra::Machine& machine) {
  Json summary;
  for (const auto& [name, count] : counts(result)) summary[name] = count;
  summary["simulated_us"] = static_cast<double>(result.cycles) / machine.array.clock_mhz;
  summary["initiation_interval"] = result.initiation_interval;
  summary["least_interval"] = result.least_interval;
  summary["utilization"] = result.utilization;
  summary["array_utilization"] =
      result.utilization * static_cast<double>(result.pes_used) / (machine.array.rows * machine.array.columns);
  return summary;
}

Json summary_of(const cgra::Result& result, const cgra::Machine& machine, const cgra::NwProgram& program) {
  const cgra::Alignment alignment = cgra::read_alignment(program, result.memory);
  Json summary = summary_of(result, machine);
  for (const char* name : {"utilization", "array_utilization"})
    summary[name] = summary[name].get<double>() * program.useful_share;
  summary["score"] = alignment.score;
  summary["cigar"] = alignment.cigar;
  return summary;
}

}  // namespace biokern::io
