#include <fmt/format.h>

#include <cmath>

#include "biokern/io/lumen.hpp"
#include "io/lumen/schemas.hpp"

namespace biokern::io {
namespace {

Json describe_shape(Shape shape) { return {{"width", shape.x}, {"height", shape.y}, {"frames", shape.z}}; }

Index frame_number(const Json& value) { return whole_number(value, "a frame number"); }

lumen::Corrections to_corrections(const Json& document, Shape shape) {
  lumen::Corrections corrections;
  for (const auto& [name, value] : document.items()) {
    if (value.is_null() || name == "schema") continue;
    if (name == "pullback") {
      const Shape stored{whole_number(value.at("width"), "a width"), whole_number(value.at("height"), "a height"),
                         whole_number(value.at("frames"), "a number of frames")};
      if (stored != shape)
        refuse("was made for a pullback of {}, but this one is {}", to_string(stored), to_string(shape));
    } else if (name == "pins") {
      for (const Json& pin : value)
        corrections.pins.push_back({frame_number(pin.at("frame")), {pin.at("x"), pin.at("y")}});
    } else if (name == "excluded") {
      for (const Json& frame : value) corrections.excluded.push_back(frame_number(frame));
    } else if (name == "accepted") {
      for (const Json& frame : value) corrections.accepted.push_back(frame_number(frame));
    } else if (name == "references") {
      for (const Json& frame : value) corrections.references.push_back(frame_number(frame));
    } else if (name == "range") {
      corrections.range = Range{frame_number(value.at("begin")), frame_number(value.at("end"))};
    } else {
      refuse("has the unknown field '{}'; corrections are pins, excluded, accepted, references and range", name);
    }
  }
  return corrections;
}

void append_hundredths(std::string& text, double value) {
  const auto hundredths = static_cast<std::int64_t>(std::round(std::abs(value) * 100));
  if (value < 0 && hundredths > 0) text += '-';
  text += fmt::format_int(hundredths / 100).c_str();
  text += {'.', static_cast<char>('0' + hundredths / 10 % 10), static_cast<char>('0' + hundredths % 10)};
}

}  // namespace

lumen::Corrections read_corrections(const Path& path, Shape shape, int max_nesting) {
  return read_document(
      path, kCorrections, [&](const Json& document) { return to_corrections(document, shape); }, max_nesting);
}

void write_corrections(const Path& path, const lumen::Corrections& corrections, Shape shape) {
  Json document = new_document(kCorrections);
  document["pullback"] = describe_shape(shape);
  document["pins"] = Json::array();
  for (const auto& [frame, point] : corrections.pins) {
    document["pins"].push_back({{"frame", frame}, {"x", point.x}, {"y", point.y}});
  }
  document["excluded"] = corrections.excluded;
  document["accepted"] = corrections.accepted;
  document["references"] = corrections.references;
  document["range"] =
      corrections.range ? Json{{"begin", corrections.range->begin}, {"end", corrections.range->end}} : Json();
  write_json(path, document);
}

void write_contours(const Path& path, const lumen::Result& result) {
  Json document = new_document(kContours);
  document["pullback"] = describe_shape(result.shape);
  document["polar"] = result.polar.has_value();
  document["pixel_size_mm"] = result.settings.pixel_size_mm.value_or(NAN);
  // As Json values, the points would take longer to write than to find.
  std::string text = to_text(document);
  text.replace(text.rfind("\n}"), std::string::npos, ",\n  \"frames\": [");
  OutputFile file(path);
  for (Index frame = 0; frame < result.shape.z; ++frame) {
    const auto points = contour(result, frame);
    text += fmt::format("{}\n    {{\"frame\": {}", frame > 0 ? "," : "", frame);
    for (const auto& [name, axis] : {std::pair{'x', &Point::x}, {'y', &Point::y}}) {
      text += fmt::format(", \"{}\": ", name);
      for (const Point& point : points) append_hundredths(text += &point == points.data() ? '[' : ',', point.*axis);
      text += ']';
    }
    file.write(text += '}');
    text.clear();
  }
  file.write(text += "\n  ]\n}\n");
  file.close();
}

}  // namespace biokern::io
