#include "io/tumor/outlines.hpp"

#include "io/formats.hpp"
#include "io/vector3.hpp"
#include "tumor/frame.hpp"

namespace biokern::io {
namespace {

using dicom::Fields;
using dicom::Tag;
using tumor::Transform;

constexpr Tag kFrameOfReference{0x00200052};
constexpr Tag kSegmentationType{0x00620001};
constexpr Tag kSegments{0x00620002};
constexpr Tag kSegmentNumber{0x00620004};
constexpr Tag kSegmentLabel{0x00620005};
constexpr Tag kFrameSegment{0x0062000a};
constexpr Tag kReferencedSegment{0x0062000b};
constexpr Tag kMostFraction{0x0062000e};
constexpr Tag kRois{0x30060020};
constexpr Tag kRoiNumber{0x30060022};
constexpr Tag kRoiFrameOfReference{0x30060024};
constexpr Tag kRoiName{0x30060026};
constexpr Tag kRoiContours{0x30060039};
constexpr Tag kContours{0x30060040};
constexpr Tag kContourType{0x30060042};
constexpr Tag kPointCount{0x30060046};
constexpr Tag kPoints{0x30060050};
constexpr Tag kReferencedRoi{0x30060084};

Index whole(const Fields& fields, Tag tag) { return fields.binary<std::uint16_t>(tag).value_or(0); }

/// A functional group of a frame: its own, or else the shared one.
Fields group(const Fields& frame, const Fields& shared, Tag tag) {
  const Fields own = frame.first(tag);
  return own ? own : shared.first(tag);
}

/// From a frame's pixels to the patient; the third step leads to the next slice.
Transform place_of(const Path& path, const Fields& frame, const Fields& shared) {
  const Fields measures = group(frame, shared, Tag::pixel_measures);
  const auto position = group(frame, shared, Tag::plane_position).numbers(Tag::position, 3);
  const auto cosines = group(frame, shared, Tag::plane_orientation).numbers(Tag::orientation, 6);
  const auto spacing = measures.numbers(Tag::pixel_spacing, 2);
  if (position.empty() || cosines.empty() || spacing.empty())
    refuse_file(path, "has a frame without a place in the patient");
  const Vector3 along{cosines[0], cosines[1], cosines[2]};
  const Vector3 down{cosines[3], cosines[4], cosines[5]};
  const double step =
      measures.number(Tag::spacing_between_slices).value_or(measures.number(Tag::slice_thickness).value_or(1));
  return {{position[0], position[1], position[2]}, {spacing[1] * along, spacing[0] * down, step * cross(along, down)}};
}

/// Whether the pixels of a frame are voxels of the grid.
bool is_aligned(const Transform& to_voxels, Shape frame) {
  const auto is_whole = [](const Vector3& p) {
    return std::ranges::all_of(p, [](double value) { return std::abs(value - std::round(value)) <= 0.1; });
  };
  const auto is_unit = [](const Vector3& p) {
    return std::abs(std::abs(p[0]) + std::abs(p[1]) + std::abs(p[2]) - 1) < 0.01;
  };
  return is_unit(to_voxels.steps[0]) && is_unit(to_voxels.steps[1]) && is_whole(to_voxels.origin) &&
         is_whole(to_voxels({static_cast<double>(frame.x - 1), static_cast<double>(frame.y - 1), 0}));
}

using Polygon = std::vector<Vector3>;

/// Even-odd, so that a contour within another is a hole. The polygons lie across `normal`, in voxels.
void fill(std::span<const Polygon> polygons, int normal, Index slice, Image<std::uint8_t>& labels, std::uint8_t value) {
  const std::array sizes = tumor::sizes_of(labels.shape());
  const int u = normal == 0 ? 1 : 0;
  const int v = normal == 2 ? 1 : 2;
  const auto first_from = [&](double place, int axis) {
    return static_cast<Index>(std::clamp(std::ceil(place), 0.0, static_cast<double>(sizes[axis])));
  };
  std::vector<std::vector<double>> crossings(sizes[v]);
  for (const Polygon& polygon : polygons) {
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      const Vector3& a = polygon[i];
      const Vector3& b = polygon[(i + 1) % polygon.size()];
      for (Index row = first_from(std::min(a[v], b[v]), v); row < first_from(std::max(a[v], b[v]), v); ++row)
        crossings[row].push_back(std::lerp(a[u], b[u], (static_cast<double>(row) - a[v]) / (b[v] - a[v])));
    }
  }
  tumor::Voxel p{slice, slice, slice};
  for (p[v] = 0; p[v] < sizes[v]; ++p[v]) {
    std::vector<double>& row = crossings[p[v]];
    std::ranges::sort(row);
    for (std::size_t i = 0; i + 1 < row.size(); i += 2) {
      for (p[u] = first_from(row[i], u); p[u] < first_from(row[i + 1], u); ++p[u]) labels(p[0], p[1], p[2]) = value;
    }
  }
}

std::vector<Polygon> polygons_of(const Path& path, const Fields& roi, const Transform& to_voxels) {
  std::vector<Polygon> polygons;
  for (const Fields& contour : roi.items(kContours)) {
    if (!contour.text(kContourType).starts_with("CLOSED")) continue;
    const auto count = static_cast<std::size_t>(std::clamp(contour.number(kPointCount).value_or(0), 0.0, 1e8));
    const std::vector<double> numbers = contour.numbers(kPoints, 3 * count);
    if (numbers.empty() || std::ranges::any_of(numbers, [](double mm) { return std::abs(mm) > 1e6; }))
      refuse_file(path, "has a damaged contour; export it again");
    Polygon& polygon = polygons.emplace_back();
    for (std::size_t i = 0; i < numbers.size(); i += 3)
      polygon.push_back(to_voxels({numbers[i], numbers[i + 1], numbers[i + 2]}));
  }
  return polygons;
}

}  // namespace

std::optional<Outlines> Outlines::open(const Path& path) {
  Outlines outlines;
  outlines.source = path;
  if (std::error_code error; is_directory(path, error)) {
    std::vector<Path> files;
    for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
      if (!entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
    }
    if (files.size() != 1) return {};
    outlines.source = files.front();
  }
  if (std::error_code error; !is_regular_file(outlines.source, error) || identify(outlines.source) != Format::dicom)
    return {};
  outlines.file_ = dicom::parse_file(outlines.source);
  const Fields& top = outlines.file_.top;
  outlines.is_structure_set = top.text(Tag::modality) == "RTSTRUCT";
  if (!outlines.is_structure_set && top.text(Tag::modality) != "SEG") return {};
  for (const Fields& segment : top.items(kSegments)) {
    // In a label map, 0 is the background.
    if (const Index number = whole(segment, kSegmentNumber); number > 0)
      outlines.names[number] = segment.text(kSegmentLabel);
  }
  for (const Fields& roi : top.items(kRois))
    outlines.names[to_integer(roi.text(kRoiNumber)).value_or(0)] = roi.text(kRoiName);
  if (outlines.names.empty()) refuse_file(outlines.source, "holds no segment or structure");
  return outlines;
}

std::string Outlines::listed() const {
  std::vector<std::string> lines;
  lines.reserve(names.size());
  for (const auto& [number, name] : names) lines.push_back(fmt::format("{}: {}", number, name));
  return listing(lines, 100);
}

bool Outlines::is_foreign_to(std::span<const SeriesFile> series) const {
  if (series.empty()) return false;
  const Fields image = dicom::parse_file(series.front().path).top;
  const Fields roi = file_.top.first(kRois);
  const std::string_view own = is_structure_set ? roi.text(kRoiFrameOfReference) : file_.top.text(kFrameOfReference);
  return !own.empty() && !image.text(kFrameOfReference).empty() && own != image.text(kFrameOfReference);
}

void Outlines::paint(Index number, const Header& grid, bool resample, Image<std::uint8_t>& labels,
                     std::uint8_t value) const {
  if (!grid.geometry.placement) refuse_file(source, "is drawn in patient coordinates, but the image has none");
  const Transform to_voxels = tumor::to_patient(grid.geometry.spacing_mm, grid.geometry.placement).inverse();
  if (is_structure_set) {
    paint_contours(number, to_voxels, labels, value);
  } else {
    paint_frames(number, to_voxels, resample, labels, value);
  }
}

void Outlines::paint_frames(Index number, const Transform& to_voxels, bool resample, Image<std::uint8_t>& labels,
                            std::uint8_t value) const {
  const Fields& top = file_.top;
  const std::vector<Fields> frames = top.items(Tag::frame_groups);
  const Shape shape{whole(top, Tag::columns), whole(top, Tag::rows)};
  const Index bits = whole(top, Tag::bits_allocated);
  const bool is_label_map = top.text(kSegmentationType) == "LABELMAP";
  if (!file_.pixels || !file_.pixels->size || (bits != 1 && bits != 8) || top.is_big_endian())
    refuse_file(source,
                "is compressed, or has pixels of over 8 bits; export it as an uncompressed binary segmentation");
  const auto count = static_cast<std::size_t>(divide_up<Index>(shape.size() * bits * std::ssize(frames), 8));
  const std::string all = file_.inflated ? *file_.inflated : read_bytes(source);
  if (count == 0 || count > *file_.pixels->size || file_.pixels->offset + count > all.size()) refuse_truncated(source);
  const auto* pixels = reinterpret_cast<const std::uint8_t*>(all.data()) + file_.pixels->offset;
  const Index most = std::max<Index>(1, whole(top, kMostFraction));
  const auto is_marked = [&](Index i) {
    // Frames of single bits follow each other without padding.
    if (bits == 1) return (pixels[i / 8] >> i % 8 & 1) != 0;
    return is_label_map ? pixels[i] == number : Index{2} * pixels[i] >= most;
  };

  const Fields shared = top.first(Tag::shared_groups);
  for (Index k = 0; k < std::ssize(frames); ++k) {
    if (!is_label_map && whole(group(frames[k], shared, kFrameSegment), kReferencedSegment) != number) continue;
    Transform map = to_voxels.after(place_of(source, frames[k], shared));
    if (is_aligned(map, shape)) {
      map.steps[2] = cross(map.steps[0], map.steps[1]);
    } else if (!resample) {
      refuse_file(source, "is not on the image's grid; add --resample to take the nearest labels");
    }
    const Transform to_pixels = map.inverse();
    maxflow::for_each_node(
        tumor::Span::of(Box::whole(shape)).moved(map).voxels(labels.shape()), [&](Index x, Index y, Index z) {
          const Vector3 p = to_pixels({static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)});
          if (!tumor::covers(shape, p)) return;
          const Index column = std::clamp<Index>(std::lround(p[0]), 0, shape.x - 1);
          const Index row = std::clamp<Index>(std::lround(p[1]), 0, shape.y - 1);
          if (is_marked((k * shape.y + row) * shape.x + column)) labels(x, y, z) = value;
        });
  }
}

void Outlines::paint_contours(Index number, const Transform& to_voxels, Image<std::uint8_t>& labels,
                              std::uint8_t value) const {
  std::vector<Polygon> polygons;
  for (const Fields& roi : file_.top.items(kRoiContours)) {
    if (to_integer(roi.text(kReferencedRoi)) == number) polygons = polygons_of(source, roi, to_voxels);
  }
  if (polygons.empty()) return;
  Vector3 depths{};
  for (const Polygon& polygon : polygons) {
    for (const Vector3& p : polygon) {
      for (int i = 0; i < 3; ++i) depths[i] = std::max(depths[i], std::abs(p[i] - polygon[0][i]));
    }
  }
  const auto normal = static_cast<int>(std::ranges::min_element(depths) - depths.begin());
  if (depths[normal] > 0.5)
    refuse_file(source,
                "has contours that are tilted against the image's slices; give the series that they were drawn on");

  // By their place across the slices, in tenths of one.
  std::map<Index, std::vector<Polygon>> planes;
  for (Polygon& polygon : polygons) planes[std::lround(10 * polygon[0][normal])].push_back(std::move(polygon));
  std::vector<Index> gaps;
  for (auto plane = planes.begin(); std::next(plane) != planes.end(); ++plane)
    gaps.push_back(std::next(plane)->first - plane->first);
  std::ranges::sort(gaps);
  // Each slice takes the nearest plane, if that is within half of the planes' usual gap or of the slices'.
  const Index reach = std::max<Index>(gaps.empty() ? 0 : gaps[(gaps.size() - 1) / 2], 10) / 2;
  for (Index slice = 0; slice < tumor::sizes_of(labels.shape())[normal]; ++slice) {
    auto nearest = planes.lower_bound(10 * slice);
    const auto apart = [&](auto plane) { return std::abs(plane->first - 10 * slice); };
    if (nearest == planes.end() || (nearest != planes.begin() && apart(std::prev(nearest)) < apart(nearest))) --nearest;
    if (apart(nearest) <= reach) fill(nearest->second, normal, slice, labels, value);
  }
}

}  // namespace biokern::io
