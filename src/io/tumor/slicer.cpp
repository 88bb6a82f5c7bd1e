#include "io/tumor/slicer.hpp"

#include "biokern/io.hpp"
#include "io/json.hpp"

namespace biokern::io {
namespace {

constexpr std::size_t kMostBytes = std::size_t{16} << 20;

/// Returns the number of marks added.
std::size_t add_markup(const Json& markup, Markups& markups) {
  const auto type = markup.at("type").get<std::string>();
  const auto system = markup.value("coordinateSystem", "LPS");
  if (system != "LPS" && system != "RAS") refuse("has the coordinate system '{}'; save it as LPS or RAS", system);
  // Slicer writes the unit as a text, or as a code whose first part is that text.
  const Json units = markup.value("coordinateUnits", Json("mm"));
  if ((units.is_array() ? units.at(0) : units) != "mm") refuse("is in {}; save it in millimetres", units.dump());
  const double sign = system == "LPS" ? 1 : -1;
  const auto in_lps = [&](const Vector3& p) { return Vector3{sign * p[0], sign * p[1], p[2]}; };

  if (type == "ROI") {
    const auto size = markup.at("size").get<Vector3>();
    const auto turn = markup.value("orientation", std::array<double, 9>{1, 0, 0, 0, 1, 0, 0, 0, 1});
    tumor::Transform& box = markups.boxes.emplace_back(tumor::Transform{in_lps(markup.at("center").get<Vector3>())});
    for (int i = 0; i < 3; ++i)
      box.steps[i] = in_lps({turn[i] * size[i], turn[3 + i] * size[i], turn[6 + i] * size[i]});
    return 1;
  }
  std::vector<Vector3> points;
  for (const Json& point : markup.value("controlPoints", Json::array())) {
    if (point.value("positionStatus", "defined") == "defined")
      points.push_back(in_lps(point.at("position").get<Vector3>()));
  }
  if (type == "Fiducial") {
    markups.points.insert(markups.points.end(), points.begin(), points.end());
  } else if (type == "Line") {
    if (points.size() != 2) refuse("has a line with {} points; place both ends", points.size());
    markups.diameters.push_back({points[0], points[1]});
  } else {
    refuse("has a markup of the type '{}'; use a point list, a line or an ROI", type);
  }
  return points.size();
}

}  // namespace

void read_markups(const Path& path, Markups& markups) {
  const InputFile file(path);
  if (file.size() > kMostBytes)
    refuse_file(path, "is larger than {} MB; save only the lesions' markups", kMostBytes >> 20);
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > kMaxNesting) refuse("is nested more than {} deep", kMaxNesting);
    return true;
  };
  try {
    const Json document = Json::parse(file.head(file.size()), limit_depth);
    std::size_t count = 0;
    for (const Json& markup : document.at("markups")) count += add_markup(markup, markups);
    if (count == 0) refuse("holds no point, line or ROI");
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    refuse_file(path, "is not a markups file of 3D Slicer (.mrk.json): {}", reason.substr(reason.find(' ') + 1));
  } catch (const InvalidInput& error) {
    refuse_file(path, "{}", error.message());
  }
}

std::string segment_name(Index number) { return fmt::format("Lesion {}", number); }

void write_segments(Context& context, const Path& path, const Array& mask, Index count) {
  constexpr std::array kColours{"0.9 0.62 0", "0.34 0.71 0.91", "0 0.62 0.45", "0.94 0.89 0.26", "0.8 0.47 0.65"};
  const Shape shape = mask.extent();
  std::string fields = "Segmentation_MasterRepresentation:=Binary labelmap\n";
  for (Index i = 0; i < count; ++i) {
    fields += fmt::format(
        "Segment{0}_ID:=Segment_{1}\nSegment{0}_Name:={2}\nSegment{0}_LabelValue:={1}\nSegment{0}_Layer:=0\n"
        "Segment{0}_Color:={3}\nSegment{0}_Extent:=0 {4} 0 {5} 0 {6}\n",
        i, i + 1, segment_name(i + 1), kColours[i % kColours.size()], shape.x - 1, shape.y - 1, shape.z - 1);
  }
  write(context, path, mask);
  std::string bytes = read_bytes(path);
  write_bytes(path, bytes.insert(bytes.find("\n\n") + 1, fields));
}

}  // namespace biokern::io
