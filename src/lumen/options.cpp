#include "biokern/lumen.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::lumen {

Point parse_point(std::string_view text) {
  const auto parts = split(text, ',');
  const auto value = [&](std::string_view prefix) -> std::optional<double> {
    const auto part = std::ranges::find_if(parts, [&](std::string_view p) { return p.starts_with(prefix); });
    return part == parts.end() ? std::nullopt : to_number(part->substr(prefix.size()));
  };
  const auto x = value("x=");
  const auto y = value("y=");
  if (parts.size() != 2 || !x || !y) refuse("'{}' is not a point; write it as x=373,y=373", text);
  return {*x, *y};
}

OptionList describe(Options& options) {
  return {
      method_option(options.method),
      option("pixel-size", options.pixel_size_mm, "Millimetres a pixel, or a sample of an A-line", between(0.001, 0.1)),
      option("frame-pitch", options.frame_pitch_mm, "Millimetres between frames", above(0)),
      text_option(
          "centre", "The catheter's axis in pixels, as x=373,y=373 (automatic)",
          [&options](std::string_view text) { options.centre = parse_point(text); },
          [&options] {
            return options.centre ? fmt::format("x={:.7g},y={:.7g}", options.centre->x, options.centre->y) : "";
          }),
      option("sheath-radius", options.sheath_radius_mm,
             "Millimetres from the axis that the contour stays beyond (automatic)", between(0.15, 0.9)),
      option("independent-frames", options.independent_frames, "Let no frame steady its neighbours' contours"),
  };
}

}  // namespace biokern::lumen
