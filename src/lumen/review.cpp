// Deciding which frames need a look.
#include "lumen/outline.hpp"

namespace biokern::lumen {
namespace {

template <class Test>
RaySet rays_where(const Trace& trace, Test test) {
  RaySet rays;
  for (int ray = 0; ray < kRays; ++ray) rays[ray] = test(trace.rays[ray]);
  return rays;
}

/// The width of the `rank`-th widest run, counted from 0.
int width_of(const std::vector<Run>& runs, std::size_t rank = 0) { return rank < runs.size() ? runs[rank].length : 0; }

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
    if (trace.rays[ray].blind || shadows[wrap(ray - kReach)] || shadows[wrap(ray + kReach)]) continue;
    const int tip = std::min({edge(ray - 1), edge(ray), edge(ray + 1)});
    bulge = std::max(bulge, tip - (edge(ray - kReach) + edge(ray + kReach)) / 2);
  }
  return bulge * kSampleMm / kEdgeUnit;
}

}  // namespace

void review(const Trace& trace, const Rules& rules, const RaySet& shadows, Frame& frame) {
  constexpr int kClearEdge = 255 * 15 / 100;
  // The widest shadows, in degrees, of a guide wire and of a stent strut.
  constexpr int kWire = 65;
  constexpr int kStrut = 16;
  const auto runs = runs_of(shadows);
  int expected = std::min(width_of(runs), kWire);
  for (std::size_t i = 1; i < runs.size(); ++i) expected += runs[i].length <= kStrut ? runs[i].length : 0;
  const RaySet clear = ~shadows & rays_where(trace, [](const Ray& ray) { return ray.strength > kClearEdge; });
  frame.bridged_degrees = static_cast<double>(shadows.count());
  frame.confidence = static_cast<double>(clear.count()) / std::max(kRays - expected, kRays / 2);

  const auto dark = runs_of(rays_where(trace, [](const Ray& ray) { return ray.blind; }));
  const auto pockets = runs_of(rays_where(trace, [](const Ray& ray) { return ray.pocket > 64; }));
  Doubts& doubts = frame.doubts;
  doubts.not_oct = trace.levels.range < 16;
  doubts.weak_edge = frame.confidence < 0.85;
  if (doubts.not_oct) return;
  // Blood that hides the wall leaves no lumen to be hazy: the contour then hugs the sheath.
  const RaySet hugging = rays_where(trace, [&](const Ray& ray) { return ray.edge < (rules.blank + 3) * kEdgeUnit; });
  doubts.blood = mean_of(trace, &Ray::haze) > 0.12 * 255 || (hugging & ~shadows).count() * 4 > (~shadows).count() * 3;
  doubts.side_branch = width_of(dark) > kWire || width_of(dark, 1) > kStrut || width_of(pockets) >= 4 ||
                       sharpest_bulge_mm(trace, shadows) > 0.2;
  // A guide catheter is a wall with nothing behind it.
  doubts.guide_catheter = mean_of(trace, &Ray::deep) < 0.15 * mean_of(trace, &Ray::wall);
}

std::string to_string(const Doubts& doubts) {
  std::string text;
  const auto add = [&](bool holds, const char* name) {
    if (holds) text += (text.empty() ? "" : " ") + std::string(name);
  };
  add(doubts.not_oct, "not_oct");
  add(doubts.guide_catheter, "guide_catheter");
  add(doubts.blood, "blood");
  add(doubts.side_branch, "side_branch");
  add(doubts.weak_edge, "weak_edge");
  return text;
}

}  // namespace biokern::lumen
