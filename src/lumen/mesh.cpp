// A result as a closed tube.
#include <cmath>

#include "biokern/lumen.hpp"
#include "core/fail.hpp"

namespace biokern::lumen {

Mesh mesh(const Result& result) {
  if (!result.settings.frame_pitch_mm) refuse("a mesh needs the distance between frames; give --frame-pitch");
  std::vector<Index> kept;
  for (Index frame = 0; frame < result.shape.z; ++frame) {
    if (result.frames[frame].in_summary()) kept.push_back(frame);
  }
  if (kept.empty()) refuse("every frame is excluded or shows no lumen, so there is nothing to mesh");

  // The mesh lies over the mask; polar frames have their axis at the origin.
  const Point centre = result.settings.centre.value_or(Point{});
  const double pixel_mm = result.settings.pixel_size_mm.value_or(NAN);
  Mesh tube;
  const auto add_vertex = [&](Point unit, double radius, double z) {
    tube.vertices_mm.push_back({static_cast<float>(centre.x * pixel_mm + unit.x * radius),
                                static_cast<float>(centre.y * pixel_mm + unit.y * radius), static_cast<float>(z)});
  };
  const auto add_ring = [&](Index frame, double z) {
    for (int ray = 0; ray < kRays; ++ray) add_vertex(directions()[ray], result.radii_mm(ray, frame), z);
  };
  // The first and last frames reach half a pitch further, so the mesh holds the summary's volume.
  const double start = result.frames[kept.front()].position_mm - result.frames[kept.front()].length_mm / 2;
  const double end = result.frames[kept.back()].position_mm + result.frames[kept.back()].length_mm / 2;
  add_ring(kept.front(), start);
  for (const Index frame : kept) add_ring(frame, result.frames[frame].position_mm);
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

}  // namespace biokern::lumen
