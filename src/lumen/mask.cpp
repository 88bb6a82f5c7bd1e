// A result as a mask on the input's grid.
#include <cmath>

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
  const Turn turn = Turn::of(polar, result.shape, frame);
  for (Index y = 0; y < turn.rows; ++y) {
    const double degrees = std::fmod(turn.degrees_of(static_cast<double>(y)), 360);
    const auto ray = static_cast<int>(std::floor(degrees));
    const double radius_mm = std::lerp(radii_mm[wrap(ray)], radii_mm[wrap(ray + 1)], degrees - ray);
    fill_span(mask, y, 0, std::max(pixel_at(result, frame, degrees, radius_mm).x, 0.0));
  }
}

}  // namespace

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

}  // namespace biokern::lumen
