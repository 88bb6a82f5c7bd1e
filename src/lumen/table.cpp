// A result as the columns of its CSV files.
#include <cmath>
#include <numeric>

#include "biokern/lumen/baseline.hpp"
#include "lumen/summary.hpp"

namespace biokern::lumen {
namespace {

std::string names_of(std::initializer_list<std::pair<bool, const char*>> conditions) {
  std::string text;
  for (const auto& [holds, name] : conditions) {
    if (holds) text += (text.empty() ? "" : " ") + std::string(name);
  }
  return text;
}

template <class Row>
void add_extent(Table& table, const Result& result, const std::vector<Row>& rows) {
  table.add("first_frame", rows, [](const Row& row) { return row.frames.begin; });
  table.add("last_frame", rows, [](const Row& row) { return row.frames.end - 1; });
  table.add("length_mm", rows, [&](const Row& row) { return length_mm(result.frames, row.frames); });
}

const Stent& stent_of(const Result& result) {
  static const Stent none;
  return result.stent ? *result.stent : none;
}

}  // namespace

std::string to_string(const Doubts& doubts) {
  return names_of({{doubts.not_oct, "not_oct"},
                   {doubts.guide_catheter, "guide_catheter"},
                   {doubts.blood, "blood"},
                   {doubts.tight, "tight"},
                   {doubts.side_branch, "side_branch"},
                   {doubts.beyond_field, "beyond_field"},
                   {doubts.weak_edge, "weak_edge"}});
}

std::string to_string(const Cautions& cautions) {
  return names_of({{cautions.doubtful_minimum, "doubtful_minimum"},
                   {cautions.doubtful_reference, "doubtful_reference"},
                   {cautions.pullback_end, "pullback_end"}});
}

Table to_table(const Result& result) {
  const auto& frames = result.frames;
  std::vector<Index> numbers(frames.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  Table table;
  table.add("frame", numbers);
  table.add("area_mm2", frames, &Frame::area_mm2);
  table.add("position_mm", frames, &Frame::position_mm);
  table.add("min_diameter_mm", frames, &Frame::min_diameter_mm);
  table.add("max_diameter_mm", frames, &Frame::max_diameter_mm);
  table.add("eccentricity", frames, &Frame::eccentricity);
  table.add("bridged_degrees", frames, &Frame::bridged_degrees);
  table.add("confidence", frames, &Frame::confidence);
  table.add("excluded", frames, &Frame::excluded);
  table.add("reasons", frames, [](const Frame& frame) { return to_string(frame.doubts); });
  table.add("flagged", frames, &Frame::flagged);
  table.add("accepted", frames, &Frame::accepted);
  table.add("in_summary", frames, &Frame::in_summary);
  table.add("length_mm", frames, &Frame::length_mm);
  if (result.stent) table.add("stent_area_mm2", result.stent->areas_mm2);
  return table;
}

Table lesions_table(const Result& result) {
  const auto& lesions = result.summary.lesions;
  Table table;
  table.add("lesion", lesions, [&](const Lesion& lesion) { return &lesion - lesions.data() + 1; });
  const auto minimum = [](const Lesion& lesion) { return lesion.minimum.value_or(Site{}); };
  table.add("frame", lesions, [&](const Lesion& lesion) { return minimum(lesion).frame; });
  table.add("position_mm", lesions,
            [&](const Lesion& lesion) { return result.frames[minimum(lesion).frame].position_mm; });
  table.add("area_mm2", lesions, [&](const Lesion& lesion) { return minimum(lesion).area_mm2; });
  table.add("area_stenosis", lesions, [](const Lesion& lesion) { return lesion.area_stenosis.value_or(NAN); });
  table.add("diameter_stenosis", lesions, [](const Lesion& lesion) { return lesion.diameter_stenosis.value_or(NAN); });
  add_extent(table, result, lesions);
  for (const auto& side :
       {std::pair("reference_before", &Lesion::reference_before), {"reference_after", &Lesion::reference_after}}) {
    table.add(side.first + std::string("_frame"), lesions, [&](const Lesion& lesion) {
      const std::optional<Site>& site = lesion.*side.second;
      return site ? static_cast<double>(site->frame) : NAN;
    });
    table.add(side.first + std::string("_mm2"), lesions,
              [&](const Lesion& lesion) { return (lesion.*side.second).value_or(Site{0, NAN}).area_mm2; });
  }
  table.add("cautions", lesions, [](const Lesion& lesion) { return to_string(lesion.cautions); });
  return table;
}

Table struts_table(const Result& result) {
  const auto& struts = stent_of(result).struts;
  const auto pixel = [&](const Strut& strut) { return pixel_at(result, strut.frame, strut.degrees, strut.radius_mm); };
  Table table;
  table.add("frame", struts, &Strut::frame);
  table.add("x", struts, [&](const Strut& strut) { return pixel(strut).x; });
  table.add("y", struts, [&](const Strut& strut) { return pixel(strut).y; });
  table.add("distance_mm", struts, &Strut::distance_mm);
  table.add("degrees", struts, &Strut::degrees);
  table.add("malapposed", struts, &Strut::malapposed);
  return table;
}

Table malappositions_table(const Result& result) {
  const auto& stretches = stent_of(result).malappositions;
  Table table;
  add_extent(table, result, stretches);
  table.add("struts", stretches, &Malapposition::struts);
  table.add("largest_gap_mm", stretches, &Malapposition::largest_gap_mm);
  return table;
}

Table to_table(const Comparison& comparison) {
  const auto& pairs = comparison.pairs;
  Table table;
  table.add("frame", pairs, [](const FramePair& pair) { return pair.now.frame; });
  table.add("baseline_frame", pairs, [](const FramePair& pair) { return pair.baseline.frame; });
  table.add("rotation_degrees", pairs, &FramePair::rotation_degrees);
  table.add("area_mm2", pairs, [](const FramePair& pair) { return pair.now.area_mm2; });
  table.add("baseline_area_mm2", pairs, [](const FramePair& pair) { return pair.baseline.area_mm2; });
  table.add("gain_mm2", pairs, &FramePair::gain_mm2);
  return table;
}

}  // namespace biokern::lumen
