#include "report/lumen_figures.hpp"

#include <fmt/core.h>

#include <cmath>

namespace biokern::report {
namespace {

double along(const lumen::Result& result, Index frame) {
  return result.settings.frame_pitch_mm ? result.frames[frame].position_mm : static_cast<double>(frame);
}
const char* title_along(const lumen::Result& result) {
  return result.settings.frame_pitch_mm ? "Position, mm" : "Frame";
}

void add_site(Facts& facts, const char* name, const std::optional<lumen::Site>& site) {
  if (site)
    facts.emplace_back(fmt::format("{} (frame {})", name, site->frame), fmt::format("{:.2f} mm²", site->area_mm2));
}

void add_share(Facts& facts, const char* name, std::optional<double> share) {
  if (share) facts.emplace_back(name, fmt::format("{:.0f}%", 100 * *share));
}

Series lumen_areas(const lumen::Result& result) {
  Series areas{"Lumen"};
  for (Index i = 0; i < result.shape.z; ++i)
    areas.points.push_back({along(result, i), result.frames[i].in_summary() ? result.frames[i].area_mm2 : NAN});
  return areas;
}

Series dots(const lumen::Result& result, const char* name, Rgb colour,
            std::initializer_list<std::optional<lumen::Site>> sites) {
  Series series{name, {}, colour, false};
  for (const auto& site : sites) {
    if (site) series.points.push_back({along(result, site->frame), site->area_mm2});
  }
  return series;
}

}  // namespace

void add_summary(Page& page, const lumen::Result& result) {
  const lumen::Summary& summary = result.summary;
  Facts facts;
  add_site(facts, "Minimal lumen area", summary.minimum);
  add_site(facts, "Reference before", summary.reference_before);
  add_site(facts, "Reference after", summary.reference_after);
  add_share(facts, "Area stenosis", summary.area_stenosis);
  add_share(facts, "Diameter stenosis", summary.diameter_stenosis);
  if (summary.lesion_length_mm)
    facts.emplace_back("Lesion length", fmt::format("{:.1f} mm", *summary.lesion_length_mm));
  if (summary.volume_mm3) facts.emplace_back("Volume", fmt::format("{:.1f} mm³", *summary.volume_mm3));
  page.facts(facts);

  Series flagged{"Flagged", {}, kFlagged, false};
  for (Index i = 0; i < result.shape.z; ++i) {
    const lumen::Frame& frame = result.frames[i];
    if (frame.flagged() && !frame.excluded) flagged.points.push_back({along(result, i), frame.area_mm2});
  }
  page.chart({title_along(result),
              "Area, mm²",
              {lumen_areas(result), flagged, dots(result, "Minimum", kInk, {summary.minimum}),
               dots(result, "References", kOrange, {summary.reference_before, summary.reference_after})}});
  if (summary.lesions.size() < 2) return;
  page.heading("Lesions");
  page.table(lumen::lesions_table(result));
}

void add_stent(Page& page, const lumen::Result& result, const lumen::Stent& stent) {
  if (stent.struts.empty()) return;
  page.heading("Stent");
  page.note("Strut detection has been scored on simulated struts only. Check it in the frames below.");
  Facts facts;
  add_site(facts, "Minimum stent area", stent.minimum);
  add_site(facts, "Reference before", stent.reference_before);
  add_site(facts, "Reference after", stent.reference_after);
  add_share(facts, "Expansion", stent.expansion);
  facts.emplace_back(
      "Malapposed struts",
      fmt::format("{} of {}", std::ranges::count_if(stent.struts, &lumen::Strut::malapposed), stent.struts.size()));
  page.facts(facts);

  Series areas{"Stent", {}, kGreen};
  for (Index i = stent.frames.begin; i < stent.frames.end; ++i)
    areas.points.push_back({along(result, i), stent.areas_mm2[i]});
  page.chart(
      {title_along(result), "Area, mm²", {lumen_areas(result), areas, dots(result, "Minimum", kInk, {stent.minimum})}});

  std::vector<Series> map{{"Apposed", {}, kGreen, false}, {"Malapposed", {}, kVermilion, false}};
  for (const lumen::Strut& strut : stent.struts)
    map[strut.malapposed ? 1 : 0].points.push_back({along(result, strut.frame), strut.degrees});
  page.paragraph("The stent unrolled, with a dot for each strut. The guide wire hides a band of it.");
  page.chart({title_along(result), "Angle, degrees", map});
  if (stent.malappositions.empty()) return;
  page.paragraph("Malapposed stretches:");
  page.table(lumen::malappositions_table(result));
}

void add_comparison(Page& page, const lumen::Result& result, const lumen::Comparison& comparison) {
  page.heading("Against the baseline");
  const lumen::FramePair& narrowest = comparison.narrowest();
  page.facts({{fmt::format("Gain at its minimum (frame {})", narrowest.now.frame),
               fmt::format("{:+.2f} mm²", narrowest.gain_mm2())},
              {"Mean gain", fmt::format("{:+.2f} mm²", comparison.mean_gain_mm2())},
              {"Offset", fmt::format("{:+.1f} mm", comparison.offset_mm)},
              {"Rotation", fmt::format("{:+.0f}°", comparison.rotation_degrees)},
              {"Agreement of shapes", fmt::format("{:.2f}", comparison.agreement)}});
  Series before{"Baseline", std::vector<Point>(result.frames.size(), {NAN, NAN}), kOrange};
  for (const lumen::FramePair& pair : comparison.pairs)
    before.points[pair.now.frame] = {along(result, pair.now.frame), pair.baseline.area_mm2};
  page.chart({title_along(result), "Area, mm²", {lumen_areas(result), before}});
}

}  // namespace biokern::report
