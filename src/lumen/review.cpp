// Deciding which frames need a look, and which show a lumen at all.
#include <cmath>
#include <numbers>

#include "lumen/outline.hpp"

namespace biokern::lumen {
namespace {

/// The widest shadows, in degrees, of a guide wire and of a stent strut.
constexpr int kWire = 65;
constexpr int kStrut = 16;

/// Over the rays that are not in shadow.
double mean_of(const Trace& trace, Byte Ray::* level) {
  int sum = 0;
  int count = 0;
  for (int i = 0; i < kRays; i += kLevelStep) {
    const Ray& ray = trace.rays[i];
    sum += ray.blind ? 0 : ray.*level;
    count += ray.blind ? 0 : 1;
  }
  return 1.0 * sum / std::max(count, 1);
}

/// How far three adjacent edges lie beyond those 12 degrees to either side.
double sharpest_bulge_mm(const Trace& trace, const RaySet& shadows) {
  constexpr int kReach = 12;
  const auto edge = [&](int ray) { return trace.rays[wrap(ray)].edge; };
  int bulge = 0;
  for (int ray = 0; ray < kRays; ++ray) {
    const int beside = (edge(ray - kReach) + edge(ray + kReach)) / 2;
    if (edge(ray) - beside <= bulge) continue;
    if (trace.rays[ray].blind || shadows[wrap(ray - kReach)] || shadows[wrap(ray + kReach)]) continue;
    bulge = std::max(bulge, std::min({edge(ray - 1), edge(ray), edge(ray + 1)}) - beside);
  }
  return bulge * kSampleMm / kEdgeUnit;
}

/// A stretch without a wall is the shadow of metal, the rim of the field, or else the mouth of a branch.
void explain_gaps(const Trace& trace, const Rules& rules, std::span<const Run> gaps, ConstRadii radii, Doubts& doubts) {
  constexpr int kReflection = 96;
  constexpr double kNarrowestMouthMm = 0.22;
  const double rim_mm = rules.radii * kSampleMm - 0.3;
  const auto ends = [&](Run gap) {
    return std::minmax({radii[wrap(gap.first - 1)], radii[wrap(gap.first + gap.length)]});
  };
  const auto count = [&](int first, int end, auto holds) {
    int total = 0;
    for (int ray = first; ray < end; ++ray) total += holds(trace.rays[wrap(ray)]) ? 1 : 0;
    return total;
  };
  const auto is_inside = [&](Run gap) { return ends(gap).first < rim_mm; };
  const auto is_cast = [&](Run gap) {
    const auto reflects = [](const Ray& ray) { return ray.strength > kClearEdge || ray.brightest >= kReflection; };
    return is_inside(gap) && count(gap.first + gap.length / 3, gap.first + gap.length - gap.length / 3, reflects) > 0;
  };
  auto wire = std::ranges::find_if(gaps, is_cast);
  // The wire's reflection may be blanked with the sheath.
  if (wire == gaps.end()) wire = std::ranges::find_if(gaps, is_inside);
  int outside = 0;
  for (const Run& gap : gaps) {
    const auto [nearer, further] = ends(gap);
    const bool is_wire = wire != gaps.end() && &gap == &*wire;
    if (is_wire && gap.length <= kWire) continue;
    if ((is_wire ? further : nearer) >= rim_mm) {
      outside += gap.length;
      continue;
    }
    const int dark = count(gap.first, gap.first + gap.length, [](const Ray& ray) {
      return ray.strength <= kClearEdge && ray.brightest < (ray.blind ? kReflection : kReflection / 2);
    });
    doubts.side_branch |= is_wire || dark * std::numbers::pi / kRays * (nearer + further) >= kNarrowestMouthMm;
    // The paper's method leaves burned-in marks, which pass for metal.
    doubts.side_branch |= rules.is_paper && gap.length > kStrut;
  }
  doubts.beyond_field = outside > 60;
}

bool hugs_sheath(const Trace& trace, const Rules& rules, const RaySet& shadows) {
  std::size_t touching = 0;
  for (int ray = 0; ray < kRays; ++ray)
    touching += trace.rays[ray].edge < (rules.blank + 3) * kEdgeUnit && !shadows[ray] ? 1 : 0;
  return touching * 4 > (kRays - shadows.count()) * 3;
}

double radius_of(const Frame& frame) { return std::sqrt(frame.area_mm2 / std::numbers::pi); }

}  // namespace

void review(const Trace& trace, const Rules& rules, const RaySet& shadows, ConstRadii radii, Frame& frame) {
  const auto gaps = runs_of(shadows);
  int expected = gaps.empty() ? 0 : std::min(gaps[0].length, kWire);
  for (std::size_t i = 1; i < gaps.size(); ++i) expected += gaps[i].length <= kStrut ? gaps[i].length : 0;
  frame.bridged_degrees = static_cast<double>(bridged_rays(trace, rules, shadows).count());
  frame.confidence = static_cast<double>(clear_rays(trace, shadows).count()) / std::max(kRays - expected, kRays / 2);

  Doubts& doubts = frame.doubts;
  doubts.not_oct = trace.levels.range < 16;
  doubts.weak_edge = frame.confidence < 0.85;
  if (!doubts.not_oct) {
    explain_gaps(trace, rules, gaps, radii, doubts);
    doubts.side_branch |= sharpest_bulge_mm(trace, shadows) > 0.2;
    doubts.blood = mean_of(trace, &Ray::haze) > 0.05 * 255;
    doubts.tight = hugs_sheath(trace, rules, shadows);
    // A round tube of 5 to 8 French, with nothing behind its wall.
    doubts.guide_catheter = mean_of(trace, &Ray::deep) < 0.15 * mean_of(trace, &Ray::wall) &&
                            frame.min_diameter_mm > 1.2 && frame.max_diameter_mm < 2.6 && frame.eccentricity < 0.2;
  }
  frame.shows_lumen = !doubts.not_oct && !doubts.guide_catheter && frame.confidence >= 0.5;
}

void tell_blood_from_lesions(std::span<Frame> frames, double sheath_mm) {
  const Range all{0, std::ssize(frames)};
  const auto is_open = [&](Index i) { return all.contains(i) && frames[i].shows_lumen && !frames[i].doubts.tight; };
  // Whether the wall, on its way from `from` to the next frame, is about to meet the sheath.
  const auto closes_in = [&](Index from, Index move) {
    if (!is_open(from)) return false;
    const double radius = radius_of(frames[from]);
    const double shrinking = is_open(from - move) ? std::max(radius_of(frames[from - move]) - radius, 0.0) : 0;
    return radius - shrinking < sheath_mm + 0.35;
  };
  for (Index first = 0, end = 0; first < all.end; first = end + 1) {
    for (end = first; end < all.end && frames[end].doubts.tight;) ++end;
    if (end == first || closes_in(first - 1, 1) || closes_in(end, -1)) continue;
    for (Frame& frame : frames.subspan(first, end - first)) {
      frame.doubts.blood = true;
      frame.doubts.tight = frame.shows_lumen = false;
    }
  }
}

}  // namespace biokern::lumen
