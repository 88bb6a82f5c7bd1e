#include "tasks/tumor/placed.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "io/tumor/slicer.hpp"

namespace biokern::tasks {
namespace {

using tumor::Span;
using tumor::Transform;

/// "x=1:2,y=3:4,z=5:6", where one number stands for both ends. Empty for anything else.
std::optional<Span> span_from(std::string_view text) {
  Span span;
  std::string axes;
  for (const std::string_view field : split(text, ',')) {
    const auto sides = split(field, '=');
    if (sides.size() != 2 || sides[0].size() != 1 || sides[0][0] < 'x' || sides[0][0] > 'z') return {};
    const auto ends = split(sides[1], ':');
    const auto from = to_number(ends.front());
    const auto to = to_number(ends.back());
    if (ends.size() > 2 || !from || !to || std::max(std::abs(*from), std::abs(*to)) > 1e6) return {};
    axes += sides[0];
    std::tie(span.low[sides[0][0] - 'x'], span.high[sides[0][0] - 'x']) = std::minmax(*from, *to);
  }
  std::ranges::sort(axes);
  return axes == "xyz" ? std::optional(span) : std::nullopt;
}

io::Markups gathered(const PlacedMarks& marks) {
  io::Markups all;
  for (const std::string& text : marks.boxes) {
    const auto span = span_from(text);
    if (!span) refuse("'{}' is not a box in millimetres; write it as x=-90:-35,y=-30:15,z=102:150", text);
    Transform& box = all.boxes.emplace_back(Transform{span->middle()});
    for (int i = 0; i < 3; ++i) box.steps[i][i] = span->high[i] - span->low[i];
  }
  for (const std::string& text : marks.points) {
    const auto span = span_from(text);
    if (!span || span->low != span->high)
      refuse("'{}' is not a point in millimetres; write it as x=-62.5,y=-8,z=126", text);
    all.points.push_back(span->low);
  }
  for (const io::Path& path : marks.markups) io::read_markups(path, all);
  return all;
}

class Grid {
 public:
  explicit Grid(const tumor::Scan& scan)
      : shape_(scan.pixels.shape), to_patient_(to_patient(scan)), to_voxels_(to_patient_.inverse()) {}

  [[nodiscard]] tumor::PixelRun voxel(const Vector3& place_mm) const {
    const Vector3 p = to_voxels_(place_mm);
    if (!tumor::covers(shape_, p)) refuse_outside("point", place_mm);
    const auto nearest = [&](int axis, Index size) { return std::clamp<Index>(std::lround(p[axis]), 0, size - 1); };
    return {nearest(0, shape_.x), nearest(1, shape_.y), nearest(2, shape_.z), 1};
  }

  [[nodiscard]] Box box(const Transform& from_cube) const {
    if (!tumor::covers(shape_, to_voxels_(from_cube.origin))) refuse_outside("box around", from_cube.origin);
    return Span{{-0.5, -0.5, -0.5}, {0.5, 0.5, 0.5}}.moved(to_voxels_.after(from_cube)).voxels(shape_);
  }

  /// As `tumor::prompt_from_diameter`, in any plane.
  [[nodiscard]] tumor::Prompt from_diameter(const Vector3& from, const Vector3& to) const {
    const auto at = [&](double share) {
      return Vector3{std::lerp(from[0], to[0], share), std::lerp(from[1], to[1], share),
                     std::lerp(from[2], to[2], share)};
    };
    if (voxel(from) == voxel(to)) refuse("a diameter starts and ends in one voxel; draw it across the lesion");
    tumor::Stroke stroke;
    const auto steps = static_cast<int>(2 * tumor::distance(to_voxels_(from), to_voxels_(to))) + 1;
    for (int i = 0; i <= steps; ++i) {
      const tumor::PixelRun run = voxel(at(0.1 + 0.8 * i / steps));
      if (stroke.runs.empty() || stroke.runs.back() != run) stroke.runs.push_back(run);
    }
    const double half_mm = 0.7 * tumor::distance(from, to);
    const auto half = [&](int axis) { return std::max(1.0, half_mm / tumor::distance(to_patient_.steps[axis], {})); };
    const Vector3 middle = to_voxels_(at(0.5));
    return {Span{middle, middle}.widened(0, {half(0), half(1), half(2)}).voxels(shape_), {stroke}, {}};
  }

 private:
  [[noreturn]] void refuse_outside(std::string_view what, const Vector3& place_mm) const {
    const auto [low, high] = Span::of(Box::whole(shape_)).moved(to_patient_);
    refuse(
        "the {} x={:g},y={:g},z={:g} lies outside the scan, which spans "
        "x={:.1f}:{:.1f},y={:.1f}:{:.1f},z={:.1f}:{:.1f}. "
        "Coordinates are LPS millimetres; for RAS, change the signs of x and y",
        what, place_mm[0], place_mm[1], place_mm[2], low[0], high[0], low[1], high[1], low[2], high[2]);
  }

  Shape shape_;
  Transform to_patient_;
  Transform to_voxels_;
};

}  // namespace

OptionList describe(PlacedMarks& marks) {
  return {
      option("point", marks.points, "A click in a lesion, in LPS millimetres, as in x=-62.5,y=-8,z=126; may repeat"),
      option("box-mm", marks.boxes, "A box in LPS millimetres, as in x=-90:-35,y=-30:15,z=102:150; may repeat"),
      option("markups", marks.markups,
             "3D Slicer's .mrk.json: points are clicks, lines diameters and ROIs boxes; may repeat"),
  };
}

void add_placed(std::vector<tumor::Prompt>& lesions, std::size_t first, const PlacedMarks& marks,
                const tumor::Scan& scan) {
  if (marks.empty()) return;
  if (!scan.placement || !scan.pixels.spacing_mm.x)
    refuse("the image has no patient coordinates; mark it in pixels, with --box, --diameter or --stroke");
  const io::Markups all = gathered(marks);
  if (lesions.size() + all.boxes.size() + all.diameters.size() + all.points.size() > 10'000)
    refuse("there are over 10,000 marks; give those of at most 255 lesions");
  const Grid grid(scan);
  for (const Transform& box : all.boxes) lesions.push_back({grid.box(box), {}, {}});
  for (const auto& [from, to] : all.diameters) lesions.push_back(grid.from_diameter(from, to));
  for (const Vector3& point : all.points) {
    const tumor::Stroke click{tumor::Seed::object, {grid.voxel(point)}};
    const auto holder =
        std::find_if(lesions.begin() + static_cast<Index>(first), lesions.end(),
                     [&](const tumor::Prompt& p) { return p.box && clip(click.runs[0], *p.box).length > 0; });
    (holder != lesions.end() ? *holder : lesions.emplace_back()).strokes.push_back(click);
  }
}

}  // namespace biokern::tasks
