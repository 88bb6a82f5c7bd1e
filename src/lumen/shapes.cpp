// A result as contours, masks, a mesh and a table.
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "lumen/outline.hpp"
#include "ops/paint.hpp"

namespace biokern::lumen {
namespace {

/// One frame's part of the mask.
struct Canvas {
  Shape shape;
  Index frame = 0;
  std::vector<ops::LabelRun> runs;
};

void fill_span(Canvas& mask, Index y, double from, double to) {
  const auto column = [&](double x) { return std::clamp<Index>(static_cast<Index>(std::ceil(x)), 0, mask.shape.x); };
  mask.runs.push_back({(mask.frame * mask.shape.y + y) * mask.shape.x + column(from),
                       static_cast<std::int32_t>(column(to) - column(from))});
}

/// The pixels whose centres lie inside the polygon.
void fill_polygon(const std::array<Point, kRays>& points, Canvas& mask) {
  std::vector<std::pair<Index, double>> crossings;
  for (int i = 0; i < kRays; ++i) {
    const auto [top, bottom] = std::ranges::minmax({points[i], points[wrap(i + 1)]}, {}, &Point::y);
    const auto end = std::min(static_cast<Index>(std::ceil(bottom.y)), mask.shape.y);
    for (Index y = std::max<Index>(static_cast<Index>(std::ceil(top.y)), 0); y < end; ++y) {
      crossings.emplace_back(y, std::lerp(top.x, bottom.x, (static_cast<double>(y) - top.y) / (bottom.y - top.y)));
    }
  }
  std::ranges::sort(crossings);
  for (std::size_t i = 0; i < crossings.size(); i += 2) {
    fill_span(mask, crossings[i].first, crossings[i].second, crossings[i + 1].second);
  }
}

void fill_lines(const Result& result, const PolarLayout& polar, Index frame, Canvas& mask) {
  const float* radii_mm = result.radii_mm.row(frame);
  for (Index y = 0; y < mask.shape.y; ++y) {
    const double turn = static_cast<double>(y) / static_cast<double>(mask.shape.y);
    const double degrees = std::fmod(polar.first_degrees + turn * (polar.clockwise ? 360 : -360), 360);
    const auto ray = static_cast<int>(std::floor(degrees));
    const double radius_mm = std::lerp(radii_mm[wrap(ray)], radii_mm[wrap(ray + 1)], degrees - ray);
    fill_span(mask, y, 0, std::max(pixel_at(result, frame, degrees, radius_mm).x, 0.0));
  }
}

}  // namespace

Point pixel_at(const Result& result, Index frame, double degrees, double radius_mm) {
  const auto drift = static_cast<double>(result.polar ? result.polar->drift_of(frame) : 0);
  return locate(result.shape, result.settings.centre.value_or(Point{}), result.polar, degrees,
                radius_mm / result.settings.pixel_size_mm.value_or(NAN) - drift);
}

std::array<Point, kRays> contour(const Result& result, Index frame) {
  if (frame < 0 || frame >= result.shape.z) refuse("there is no frame {} among {}", frame, result.shape.z);
  std::array<Point, kRays> points;
  const Point centre = result.settings.centre.value_or(Point{});
  const auto& units = directions();
  for (int ray = 0; ray < kRays; ++ray) {
    const double radius_mm = result.radii_mm(ray, frame);
    const double radius = radius_mm / result.settings.pixel_size_mm.value_or(NAN);
    points[ray] = result.polar ? pixel_at(result, frame, ray, radius_mm)
                               : Point{centre.x + radius * units[ray].x, centre.y + radius * units[ray].y};
  }
  return points;
}

Image<std::uint8_t> mask(Context& context, const Result& result, Memory memory) {
  return mask(context, result, {0, result.shape.z}, memory);
}

Image<std::uint8_t> mask(Context& context, const Result& result, Range frames, Memory memory) {
  require_inside({{0, result.shape.x}, {0, result.shape.y}, frames}, result.shape, "the range of frames");
  std::vector<Canvas> canvases(frames.size(), {result.shape});
  parallel_tasks(context, frames.size(), [&](Index i, int /*worker*/) {
    canvases[i].frame = i;
    if (result.polar) {
      fill_lines(result, *result.polar, frames.begin + i, canvases[i]);
    } else {
      fill_polygon(contour(result, frames.begin + i), canvases[i]);
    }
  });
  std::vector<ops::LabelRun> runs;
  for (const Canvas& canvas : canvases) runs.insert(runs.end(), canvas.runs.begin(), canvas.runs.end());
  Image<Byte> image = ops::paint(context, {result.shape.x, result.shape.y, frames.size()}, runs, memory);
  const std::optional<double> pixel_mm = result.settings.pixel_size_mm;
  image.spacing_mm = {pixel_mm, result.polar ? std::nullopt : pixel_mm, result.settings.frame_pitch_mm};
  return image;
}

Mesh mesh(const Result& result) {
  if (!result.settings.frame_pitch_mm) refuse("a mesh needs the distance between frames; give --frame-pitch");
  const double pitch = *result.settings.frame_pitch_mm;
  std::vector<Index> kept;
  for (Index frame = 0; frame < result.shape.z; ++frame) {
    if (!result.frames[frame].excluded) kept.push_back(frame);
  }
  if (kept.empty()) refuse("every frame is excluded, so there is no lumen to mesh");

  // The mesh lies over the mask; polar frames have their axis at the origin.
  const Point centre = result.settings.centre.value_or(Point{});
  const double pixel_mm = result.settings.pixel_size_mm.value_or(NAN);
  Mesh tube;
  const auto add_vertex = [&](Point unit, double radius, double z) {
    tube.vertices_mm.push_back({static_cast<float>(centre.x * pixel_mm + unit.x * radius),
                                static_cast<float>(centre.y * pixel_mm + unit.y * radius),
                                static_cast<float>(z * pitch)});
  };
  const auto add_ring = [&](Index frame, double z) {
    for (int ray = 0; ray < kRays; ++ray) add_vertex(directions()[ray], result.radii_mm(ray, frame), z);
  };
  // The first and last frames reach half a pitch further, so the mesh holds the summary's volume.
  const double start = static_cast<double>(kept.front()) - 0.5;
  const double end = static_cast<double>(kept.back()) + 0.5;
  add_ring(kept.front(), start);
  for (const Index frame : kept) add_ring(frame, static_cast<double>(frame));
  add_ring(kept.back(), end);
  const auto hub = static_cast<std::uint32_t>(tube.vertices_mm.size());
  add_vertex({}, 0, start);
  add_vertex({}, 0, end);

  constexpr std::uint32_t kRing = kRays;
  for (std::uint32_t a = 0; a < hub; ++a) {
    const std::uint32_t b = a - a % kRing + (a + 1) % kRing;
    if (a < kRing) tube.triangles.push_back({hub, b, a});
    if (a + kRing < hub) {
      tube.triangles.push_back({a, b, b + kRing});
      tube.triangles.push_back({a, b + kRing, a + kRing});
    } else {
      tube.triangles.push_back({hub + 1, a, b});
    }
  }
  return tube;
}

Table to_table(const Result& result) {
  const auto& frames = result.frames;
  std::vector<Index> numbers(frames.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  Table table;
  table.add("frame", numbers);
  table.add("area_mm2", frames, &Frame::area_mm2);
  table.add("position_mm", numbers,
            [&](Index frame) { return static_cast<double>(frame) * result.settings.frame_pitch_mm.value_or(NAN); });
  table.add("min_diameter_mm", frames, &Frame::min_diameter_mm);
  table.add("max_diameter_mm", frames, &Frame::max_diameter_mm);
  table.add("eccentricity", frames, &Frame::eccentricity);
  table.add("bridged_degrees", frames, &Frame::bridged_degrees);
  table.add("confidence", frames, &Frame::confidence);
  table.add("excluded", frames, &Frame::excluded);
  table.add("reasons", frames, [](const Frame& frame) { return to_string(frame.doubts); });
  table.add("flagged", frames, [](const Frame& frame) { return frame.doubts.any(); });
  return table;
}

}  // namespace biokern::lumen
