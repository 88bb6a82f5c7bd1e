// A result as points in the input's pixels.
#include <cmath>

#include "core/fail.hpp"
#include "lumen/job.hpp"

namespace biokern::lumen {

Point pixel_at(const Result& result, Index frame, double degrees, double radius_mm) {
  const double radius = radius_mm / result.settings.pixel_size_mm.value_or(NAN);
  if (result.polar) return Turn::of(*result.polar, result.shape, frame).pixel_at(degrees, radius);
  return locate(result.shape, result.settings.centre.value_or(Point{}), {}, degrees, radius);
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

}  // namespace biokern::lumen
