#include "io/tumor/flags.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::io {
namespace {

/// "x=120,y=210,z=47/x=150,y=230": a point without z lies on the slice of the one before, or on slice 0.
std::vector<tumor::SlicePoint> parse_line(std::string_view text) {
  const auto wrong = [&] { refuse("'{}' is not a line; write its points as in x=120,y=210,z=47/x=150,y=230", text); };
  std::vector<tumor::SlicePoint> path;
  for (const std::string_view point : split(text, '/')) {
    std::array<std::optional<double>, 3> values;
    for (const std::string_view field : split(point, ',')) {
      const auto sides = split(field, '=');
      const std::size_t axis = sides.size() == 2 && sides[0].size() == 1 ? std::string_view("xyz").find(sides[0]) : 3;
      if (axis >= 3 || values[axis]) wrong();
      values[axis] = to_number(sides[1]);
      if (!values[axis] || std::abs(*values[axis]) > 1e15) wrong();
    }
    const double z = values[2].value_or(path.empty() ? 0 : path.back().z);
    if (!values[0] || !values[1] || z != std::floor(z)) wrong();
    path.push_back({*values[0], *values[1], static_cast<Index>(z)});
  }
  return path;
}

}  // namespace

OptionList describe(PromptFlags& flags) {
  return {
      option("box", flags.boxes, "Around a lesion, as in x=120:180,y=200:260,z=40:55; repeat for more lesions"),
      option("seeds", flags.seeds, "Strokes as an image on the same grid: 1 object, 2 background"),
      option("stroke", flags.object_lines, "A line inside a lesion, as in x=140,y=225,z=47/x=160,y=235; may repeat"),
      option("background", flags.background_lines, "A line outside the lesions; may repeat"),
      option("stroke-width", flags.stroke_width, "Width of those lines in pixels", between(1, 200)),
      option("diameter", flags.diameters, "A lesion's longest diameter, as a line, in place of a box and a stroke"),
      option("prompt", flags.prompt, "A prompt.json to replay; strokes given beside it are corrections"),
  };
}

void add_prompts(std::vector<tumor::Prompt>& lesions, const PromptFlags& flags, std::vector<tumor::Stroke> painted,
                 Shape shape, const Spacing& spacing_mm) {
  for (const auto& [label, lines] : {std::pair{tumor::Seed::object, flags.object_lines},
                                     std::pair{tumor::Seed::background, flags.background_lines}}) {
    for (const std::string& line : lines)
      painted.push_back(tumor::draw_stroke(shape, label, parse_line(line), flags.stroke_width));
  }
  const std::size_t stored = lesions.size();
  for (const std::string& box : flags.boxes) lesions.push_back({parse_box(box), {}, {}});
  for (const std::string& line : flags.diameters) {
    const std::vector<tumor::SlicePoint> ends = parse_line(line);
    if (ends.size() != 2) refuse("the diameter '{}' has {} points; it needs 2", line, ends.size());
    lesions.push_back(tumor::prompt_from_diameter(shape, spacing_mm, ends[0], ends[1]));
  }
  if (lesions.empty()) lesions.emplace_back();
  for (std::size_t i = 0; i < lesions.size(); ++i) {
    auto& strokes = i < stored ? lesions[i].corrections : lesions[i].strokes;
    strokes.insert(strokes.end(), painted.begin(), painted.end());
  }
}

}  // namespace biokern::io
