#include "lumen/stent.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

#include "core/parallel.hpp"
#include "lumen/summary.hpp"

namespace biokern::lumen {
namespace {

using Place = std::complex<double>;
constexpr double kTurn = 2 * std::numbers::pi;
/// What OCT cannot resolve between a strut and the wall.
constexpr double kLeastGapMm = 0.05;
constexpr double kReferenceReachMm = 5;

Place place_of(const Strut& strut) { return std::polar(strut.radius_mm, strut.degrees * kTurn / kRays); }

/// Negative inside the contour.
double distance_from_wall(const Strut& strut, ConstRadii radii) {
  const Place place = place_of(strut);
  const auto corner = [&](int ray) { return Place(directions()[ray].x, directions()[ray].y) * double{radii[ray]}; };
  constexpr int kReach = 30;
  const int own = wrap(static_cast<int>(std::lround(strut.degrees)));
  double least = INFINITY;
  for (int ray = own - kReach; ray < own + kReach; ++ray) {
    const Place from = place - corner(wrap(ray));
    const Place side = corner(wrap(ray + 1)) - corner(wrap(ray));
    const double along = (from.real() * side.real() + from.imag() * side.imag()) / std::norm(side);
    least = std::min(least, std::norm(from - std::clamp(along, 0.0, 1.0) * side));
  }
  return std::copysign(std::sqrt(least), strut.radius_mm - radii[own]);
}

/// A stent is a smooth ring, so an echo that lies far from the wall unlike those beside it is a speck or a second wire.
void drop_strays(std::vector<Strut>& struts) {
  constexpr double kStrayMm = 0.35;
  const std::vector<Strut> all = std::exchange(struts, {});
  const Index count = std::ssize(all);
  for (Index i = 0; i < count; ++i) {
    const auto off = [&](Index k) { return all[i].distance_mm - all[(i + k + 2 * count) % count].distance_mm; };
    const std::array offsets{off(-2), off(-1), off(1), off(2)};
    const auto near = [&](double offset) { return std::abs(offset) < kStrayMm; };
    if (count < 5 || std::ranges::count_if(offsets, near) >= 2 || off(-1) * off(1) < 0 || near(all[i].distance_mm))
      struts.push_back(all[i]);
  }
}

/// Within a curve whose distance from the centre changes evenly from strut to strut. NaN if that would be a guess.
double area_within(std::span<const Strut> struts, Place centre) {
  constexpr std::size_t kFewest = 5;
  constexpr double kWidestGap = kTurn / 3;
  if (struts.size() < kFewest) return NAN;
  std::vector<std::pair<double, double>> polar;
  for (const Strut& strut : struts)
    polar.emplace_back(std::arg(place_of(strut) - centre), std::abs(place_of(strut) - centre));
  std::ranges::sort(polar);
  polar.emplace_back(polar.front().first + kTurn, polar.front().second);
  double area = 0;
  for (std::size_t i = 1; i < polar.size(); ++i) {
    const double gap = polar[i].first - polar[i - 1].first;
    if (gap > kWidestGap) return NAN;
    const double a = polar[i - 1].second;
    const double b = polar[i].second;
    area += gap * (a * a + a * b + b * b) / 6;
  }
  return area;
}

/// Stretches in which frames with several struts follow closely. Elsewhere an echo is a speck, or calcium.
std::vector<Range> stented_stretches(const Result& result, std::span<const std::vector<Strut>> found) {
  constexpr std::size_t kSeveral = 4;
  const Index count = std::ssize(found);
  const Index millimetre =
      std::lround(std::clamp(1 / result.settings.frame_pitch_mm.value_or(0.2), 1.0, static_cast<double>(count)));
  std::vector<Range> stretches;
  for (Index frame = 0; frame < count; ++frame) {
    if (found[frame].size() < kSeveral || !result.frames[frame].in_summary()) continue;
    if (stretches.empty() || frame - stretches.back().end > millimetre) stretches.push_back({frame, frame});
    stretches.back().end = frame + 1;
  }
  std::erase_if(stretches, [&](Range stretch) { return stretch.size() < std::min(2 * millimetre, count / 2); });
  return stretches;
}

std::vector<Malapposition> malappositions_of(std::span<const Strut> struts, double thickness_mm) {
  std::vector<Malapposition> stretches;
  for (const Strut& strut : struts) {
    if (!strut.malapposed) continue;
    // A cut may pass between the struts, so one frame without any does not end a stretch.
    if (stretches.empty() || strut.frame > stretches.back().frames.end + 1)
      stretches.push_back({{strut.frame, strut.frame}});
    Malapposition& stretch = stretches.back();
    stretch.frames.end = strut.frame + 1;
    ++stretch.struts;
    stretch.largest_gap_mm = std::max(stretch.largest_gap_mm, -strut.distance_mm - thickness_mm);
  }
  return stretches;
}

}  // namespace

Stent assemble_stent(Context& context, const Result& result, std::span<std::vector<Strut>> found,
                     std::span<const Index> chosen) {
  const double thickness_mm = result.settings.strut_thickness_mm;
  const std::vector<Range> stretches = stented_stretches(result, found);
  std::vector<Index> stented;
  for (const Range stretch : stretches) {
    for (Index frame = stretch.begin; frame < stretch.end; ++frame) {
      if (result.frames[frame].in_summary()) stented.push_back(frame);
    }
  }
  Stent stent{.areas_mm2 = std::vector<double>(found.size(), NAN)};
  parallel_for(context, std::ssize(stented), 16, [&](Range part) {
    for (const Index frame : std::span(stented).subspan(part.begin, part.size())) {
      const ConstRadii radii(result.radii_mm.row(frame), kRays);
      for (Strut& strut : found[frame]) {
        strut.distance_mm = distance_from_wall(strut, radii);
        strut.malapposed = -strut.distance_mm - thickness_mm > kLeastGapMm;
      }
      drop_strays(found[frame]);
      const Point centre = Polygon(radii).centroid;
      stent.areas_mm2[frame] = area_within(found[frame], {centre.x, centre.y});
    }
  });
  for (const Index frame : stented) {
    stent.struts.insert(stent.struts.end(), found[frame].begin(), found[frame].end());
    const double area = stent.areas_mm2[frame];
    if (area < stent.minimum.value_or(Site{0, INFINITY}).area_mm2) stent.minimum = {frame, area};
  }
  if (stented.empty()) return stent;
  stent.frames = {stented.front(), stented.back() + 1};
  stent.malappositions = malappositions_of(stent.struts, thickness_mm);

  References references;
  if (!chosen.empty()) {
    references = References::of(result.frames, chosen, stent.frames.begin);
  } else {
    const auto [begin, end] = stent.frames;
    references = References::largest(result.frames, {frames_near(result.frames, begin, kReferenceReachMm).begin, begin},
                                     {end, frames_near(result.frames, end - 1, kReferenceReachMm).end});
  }
  stent.reference_before = references.before;
  stent.reference_after = references.after;
  if (const auto area = references.mean(); area && stent.minimum) stent.expansion = stent.minimum->area_mm2 / *area;
  return stent;
}

}  // namespace biokern::lumen
