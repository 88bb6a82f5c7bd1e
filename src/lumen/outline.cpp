#include "lumen/outline.hpp"

#include <cmath>
#include <numeric>

namespace biokern::lumen {
namespace {

/// Cardiologists draw the border a little beyond the steepest rise.
constexpr int kDrawnOffset = 15;

struct Circle {
  Point centre;
  /// The squared radius less the squared distance of the centre from the axis: positive if the axis is inside.
  double power = 0;

  [[nodiscard]] double distance_along(Point unit) const {
    const double foot = centre.x * unit.x + centre.y * unit.y;
    return foot + std::sqrt(foot * foot + power);
  }
};

/// The least-squares circle through the visible wall within 40 degrees of both ends of a shadow.
Circle circle_around(Run shadow, const RaySet& shadows, ConstRadii radii) {
  constexpr int kReach = 40;
  std::array<Point, std::size_t{2} * kReach> points;
  int count = 0;
  Point mean;
  for (int k = 1; k <= kReach; ++k) {
    for (const int ray : {wrap(shadow.first - k), wrap(shadow.first + shadow.length - 1 + k)}) {
      if (shadows[ray]) continue;
      const Point p = points[count++] = {directions()[ray].x * radii[ray], directions()[ray].y * radii[ray]};
      mean = {mean.x + p.x, mean.y + p.y};
    }
  }
  mean = {mean.x / count, mean.y / count};
  double xx = 0;
  double xy = 0;
  double yy = 0;
  Point skew;
  for (const Point p : std::span(points).first(count)) {
    const Point q{p.x - mean.x, p.y - mean.y};
    xx += q.x * q.x;
    xy += q.x * q.y;
    yy += q.y * q.y;
    skew = {skew.x + q.x * (q.x * q.x + q.y * q.y) / 2, skew.y + q.y * (q.x * q.x + q.y * q.y) / 2};
  }
  const double determinant = xx * yy - xy * xy;
  if (count < 8 || determinant < 1e-9) return {};
  const Point offset{(skew.x * yy - skew.y * xy) / determinant, (skew.y * xx - skew.x * xy) / determinant};
  const Point centre{mean.x + offset.x, mean.y + offset.y};
  return {centre,
          offset.x * offset.x + offset.y * offset.y + (xx + yy) / count - centre.x * centre.x - centre.y * centre.y};
}

void bridge(Run shadow, const Circle& circle, Radii radii) {
  const auto model = [&](int ray) { return circle.power > 0 ? circle.distance_along(directions()[wrap(ray)]) : 0; };
  const int before = shadow.first - 1;
  const int after = shadow.first + shadow.length;
  const double start = radii[wrap(before)] - model(before);
  const double end = radii[wrap(after)] - model(after);
  for (int ray = shadow.first; ray < after; ++ray) {
    radii[wrap(ray)] = static_cast<float>(model(ray) + start + (end - start) * (ray - before) / (after - before));
  }
}

/// Over five rays, of which those in shadow count as the middle one.
int median_edge(const Trace& trace, const RaySet& shadows, int ray) {
  const auto at = [&](int k) -> int { return trace.rays[shadows[wrap(ray + k)] ? ray : wrap(ray + k)].edge; };
  const int low = std::max(std::min(at(-2), at(-1)), std::min(at(1), at(2)));
  const int high = std::min(std::max(at(-2), at(-1)), std::max(at(1), at(2)));
  return std::clamp(at(0), std::min(low, high), std::max(low, high));
}

/// A wire in blood is thick enough to pass for the wall: a short stretch between two shadows, far inside what is
/// beyond.
RaySet without_islands(const Trace& trace, RaySet shadows) {
  constexpr int kWidest = 45;
  constexpr int kDepth = 25 * kEdgeUnit;
  const RaySet visible = ~shadows;
  const auto edge_beyond = [&](int ray, int move) {
    do ray = wrap(ray + move);
    while (!visible[ray]);
    return trace.rays[ray].edge;
  };
  for (const auto [first, length] : runs_of(visible)) {
    if (length > kWidest) continue;
    const int beyond = std::min(edge_beyond(first, -1), edge_beyond(wrap(first + length - 1), 1));
    if (trace.rays[wrap(first + length / 2)].edge > beyond - kDepth) continue;
    for (int ray = first; ray < first + length; ++ray) shadows[wrap(ray)] = true;
  }
  return shadows.all() ? ~visible : shadows;
}

/// A Gaussian of 1.5 degrees.
void smooth(Radii radii) {
  constexpr int kReach = 4;
  constexpr std::array<float, 2 * kReach + 1> kWeights{0.0076F, 0.0361F, 0.1096F, 0.2134F, 0.2666F,
                                                       0.2134F, 0.1096F, 0.0361F, 0.0076F};
  std::array<float, kRays + 2 * kReach> padded{};
  for (int i = 0; i < std::ssize(padded); ++i) padded[i] = radii[wrap(i - kReach)];
  for (int ray = 0; ray < kRays; ++ray) {
    radii[ray] = std::inner_product(kWeights.begin(), kWeights.end(), padded.begin() + ray, 0.0F);
  }
}

}  // namespace

const std::array<Point, kRays>& directions() {
  static const auto table = [] {
    std::array<Point, kRays> units;
    for (int ray = 0; ray < kRays; ++ray) units[ray] = locate({}, {}, {}, ray, 1);
    return units;
  }();
  return table;
}

std::vector<Run> runs_of(const RaySet& rays) {
  if (rays.all()) return {{0, kRays}};
  std::vector<Run> runs;
  for (int ray = 0; ray < kRays; ++ray) {
    if (!rays[ray] || rays[wrap(ray - 1)]) continue;
    Run run{ray, 1};
    while (rays[wrap(ray + run.length)]) ++run.length;
    runs.push_back(run);
  }
  std::ranges::sort(runs, {}, [](Run run) { return std::pair(-run.length, run.first); });
  return runs;
}

RaySet shadows_of(const Trace& trace, const Rules& rules) {
  RaySet shadows;
  std::array<int, kRays> strengths{};
  for (int ray = 0; ray < kRays; ++ray) {
    shadows[ray] = trace.rays[ray].blind;
    strengths[ray] = trace.rays[ray].strength;
  }
  // Blood, or the wire itself, can light a ray whose wall is in shadow all the same.
  const int typical = typical_of(strengths);
  // A third as bright; the default method squares its levels.
  const int fainter = rules.is_paper ? 3 : 10;
  for (int ray = 0; ray < kRays; ++ray) {
    if (trace.rays[ray].blind || trace.rays[ray].strength * fainter >= typical) continue;
    for (int k = -2; k <= 2; ++k) shadows[wrap(ray + k)] = true;
  }
  shadows = without_islands(trace, shadows);
  for (int ray = 0; ray < kRays; ++ray) {
    if (strengths[ray] == kPinnedStrength) shadows[ray] = false;
  }
  return shadows;
}

RaySet bridged_rays(const Trace& trace, const Rules& rules, RaySet shadows) {
  for (int ray = 0; ray < kRays && rules.is_paper; ++ray) shadows[ray] = trace.rays[ray].blind;
  return shadows;
}

RaySet clear_rays(const Trace& trace, const RaySet& shadows) {
  RaySet clear = ~shadows;
  for (int ray = 0; ray < kRays; ++ray) {
    if (trace.rays[ray].strength <= kClearEdge) clear[ray] = false;
  }
  return clear;
}

void outline(const Trace& trace, const Rules& rules, const RaySet& shadows, Radii radii) {
  for (int ray = 0; ray < kRays; ++ray) {
    int edge = trace.rays[ray].edge;
    if (!rules.is_paper) {
      edge = median_edge(trace, shadows, ray);
      // An edge where the blanking ends is a wall on the sheath.
      edge = (edge <= rules.blank * kEdgeUnit ? rules.sheath * kEdgeUnit : edge) + kDrawnOffset;
    }
    radii[ray] = static_cast<float>(edge * (kSampleMm / kEdgeUnit));
  }
  for (const Run shadow : runs_of(bridged_rays(trace, rules, shadows))) {
    if (shadow.length < kRays) bridge(shadow, rules.is_paper ? Circle{} : circle_around(shadow, shadows, radii), radii);
  }
  if (rules.is_paper) return;
  // The wall may leave the field, but a bridge must not run away with it.
  const auto nearest = static_cast<float>((rules.sheath - 0.5) * kSampleMm);
  const auto furthest = static_cast<float>(1.5 * rules.radii * kSampleMm);
  for (float& radius : radii) radius = std::clamp(radius, nearest, furthest);
  smooth(radii);
}

bool borrow_from_neighbours(ImageView<float> radii, std::span<const RaySet> clear, Index frame) {
  constexpr float kAlikeMm = 0.1F;
  if (frame == 0 || frame == radii.shape.y - 1 || clear[frame].none()) return false;
  const RaySet seen = clear[frame - 1] & clear[frame + 1];
  const auto usual = [&](int ray) { return (radii(wrap(ray), frame - 1) + radii(wrap(ray), frame + 1)) / 2; };
  const auto agree = [&](int ray) {
    return seen[wrap(ray)] && std::abs(radii(wrap(ray), frame - 1) - usual(ray)) < kAlikeMm;
  };
  bool borrowed = false;
  for (const auto [first, length] : runs_of(~clear[frame])) {
    const int before = first - 1;
    const int after = first + length;
    int ray = before;
    while (ray <= after && agree(ray)) ++ray;
    if (ray <= after) continue;
    const float start = radii(wrap(before), frame) - usual(before);
    const float end = radii(wrap(after), frame) - usual(after);
    if (std::max(std::abs(start), std::abs(end)) > kAlikeMm) continue;
    for (ray = first; ray < after; ++ray) {
      radii(wrap(ray), frame) =
          usual(ray) + std::lerp(start, end, static_cast<float>(ray - before) / static_cast<float>(after - before));
    }
    borrowed = true;
  }
  return borrowed;
}

void pass_through(std::span<const PinnedRay> pins, Radii radii) {
  constexpr int kReach = 6;
  for (const PinnedRay& pin : pins) {
    const auto change = static_cast<float>(pin.radius_mm - radii[pin.ray]);
    for (int k = -kReach; k <= kReach; ++k) {
      radii[wrap(pin.ray + k)] += change * (1 - static_cast<float>(std::max(std::abs(k) - 1, 0)) / kReach);
    }
  }
  for (const PinnedRay& pin : pins) radii[pin.ray] = static_cast<float>(pin.radius_mm);
}

}  // namespace biokern::lumen
