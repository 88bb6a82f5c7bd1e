// The struts of one frame.
#include <cmath>
#include <numbers>

#include "lumen/echo.hpp"
#include "lumen/stent.hpp"

namespace biokern::lumen {
namespace {

constexpr int kLeastShade = 255 * 35 / 100;
/// The echoes of one strut lie within this many samples of each other.
constexpr int kRoughness = 8;
/// Between a strut's width and the 0.36 mm of a guide wire.
constexpr double kWireMm = 0.26;

double arc_mm(double degrees, double samples) { return degrees * std::numbers::pi / 180 * samples * kSampleMm; }

/// A guide wire casts the widest shadow, and stands in the middle of it.
bool is_wire(const Strut& strut, const Run& widest) {
  // Shadows are widened by two degrees on each side.
  const double degrees = widest.length - 4;
  const double off_centre = std::remainder(strut.degrees - (widest.first + (widest.length - 1) / 2.0), kRays);
  return std::abs(off_centre) < degrees / 3 && arc_mm(degrees, strut.radius_mm / kSampleMm) > kWireMm;
}

}  // namespace

std::vector<Strut> find_struts(const Trace& trace, const RaySet& shadows, Index frame) {
  const auto echo = [&](int ray) { return trace.echoes[wrap(ray)]; };
  RaySet lit;
  for (int ray = 0; ray < kRays; ++ray) lit[ray] = echo(ray).shade >= kLeastShade;
  std::vector<Strut> struts;
  for (const auto [start, length] : runs_of(lit)) {
    for (int ray = start; ray < start + length;) {
      const int first = ray;
      double weights = 0;
      double degrees = 0;
      double radius = 0;
      do {
        const double weight = echo(ray).shade * echo(ray).brightness;
        weights += weight;
        degrees += weight * ray;
        radius += weight * echo(ray).radius;
        ++ray;
      } while (ray < start + length && std::abs(echo(ray).radius - echo(ray - 1).radius) <= kRoughness);
      // One ray alone is noise, unless it is so far out that a strut covers no more.
      if (arc_mm(ray - first, radius / weights) < 0.025) continue;
      struts.push_back({frame, std::fmod(degrees / weights, kRays), radius / weights * kSampleMm});
    }
  }
  if (const auto gaps = runs_of(shadows); !gaps.empty())
    std::erase_if(struts, [&](const Strut& strut) { return is_wire(strut, gaps.front()); });
  std::ranges::sort(struts, {}, &Strut::degrees);
  return struts;
}

}  // namespace biokern::lumen
