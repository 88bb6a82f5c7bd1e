// The numbers of one contour, and of the whole pullback.
#include <cmath>

#include "lumen/outline.hpp"

namespace biokern::lumen {
namespace {

double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }

bool counts(const Frame& frame) { return !frame.excluded && !frame.doubts.any(); }

/// The first of the frames in `range` that `admits` and that no other beats in `order`.
template <class Admits, class Order>
std::optional<Site> extreme(std::span<const Frame> frames, Range range, Admits admits, Order order) {
  std::optional<Site> best;
  for (Index i = std::max<Index>(range.begin, 0); i < std::min<Index>(range.end, std::ssize(frames)); ++i) {
    if (admits(frames[i]) && (!best || order(frames[i].area_mm2, best->area_mm2))) best = {i, frames[i].area_mm2};
  }
  return best;
}

}  // namespace

void measure(ConstRadii radii, Frame& frame) {
  std::array<Point, kRays> points;
  const auto& units = directions();
  for (int ray = 0; ray < kRays; ++ray) points[ray] = {units[ray].x * radii[ray], units[ray].y * radii[ray]};
  double twice_area = 0;
  Point moment;
  for (int ray = 0; ray < kRays; ++ray) {
    const Point a = points[ray];
    const Point b = points[wrap(ray + 1)];
    twice_area += cross(a, b);
    moment = {moment.x + (a.x + b.x) * cross(a, b), moment.y + (a.y + b.y) * cross(a, b)};
  }
  for (Point& p : points) p = {p.x - moment.x / (3 * twice_area), p.y - moment.y / (3 * twice_area)};

  frame.area_mm2 = twice_area / 2;
  frame.min_diameter_mm = INFINITY;
  frame.max_diameter_mm = 0;
  // As one end of a chord goes round, so does the edge that its other end lies on.
  int edge = 1;
  for (int ray = 0; ray < kRays; ++ray) {
    const Point p = points[ray];
    const auto has_passed = [&](Point q) { return cross(p, q) <= 0 && p.x * q.x + p.y * q.y < 0; };
    for (edge = std::max(edge - 1, ray); edge < ray + kRays - 1 && !has_passed(points[wrap(edge + 1)]);) ++edge;
    const Point a = points[wrap(edge)];
    const Point b = points[wrap(edge + 1)];
    const double share = cross(p, a) > 0 && cross(p, b) <= 0 ? cross(p, a) / (cross(p, a) - cross(p, b)) : 1;
    const Point span{a.x + (b.x - a.x) * share - p.x, a.y + (b.y - a.y) * share - p.y};
    const double chord = std::sqrt(span.x * span.x + span.y * span.y);
    frame.min_diameter_mm = std::min(frame.min_diameter_mm, chord);
    frame.max_diameter_mm = std::max(frame.max_diameter_mm, chord);
  }
  frame.eccentricity = 1 - frame.min_diameter_mm / frame.max_diameter_mm;
}

Summary summarise(std::span<const Frame> frames, std::optional<double> pitch_mm) {
  const Range all{0, std::ssize(frames)};
  const auto is_doubted = [](const Frame& frame) { return !frame.excluded && frame.doubts.any(); };
  Summary summary{.minimum = extreme(frames, all, counts, std::less{})};
  if (!summary.minimum) return summary;
  const Site minimum = *summary.minimum;
  const auto doubted = extreme(frames, all, is_doubted, std::less{});
  if (doubted && doubted->area_mm2 < minimum.area_mm2) summary.flagged_minimum = doubted;
  if (!pitch_mm) return summary;

  double area = 0;
  for (const Frame& frame : frames) area += frame.excluded ? 0 : frame.area_mm2;
  summary.volume_mm3 = area * *pitch_mm;

  const auto reach = static_cast<Index>(std::min(10 / *pitch_mm + 1e-6, static_cast<double>(all.end)));
  const auto before = extreme(frames, {minimum.frame - reach, minimum.frame}, counts, std::greater{});
  const auto after = extreme(frames, {minimum.frame + 1, minimum.frame + 1 + reach}, counts, std::greater{});
  summary.reference_before = before;
  summary.reference_after = after;
  if (!before && !after) return summary;
  const double reference =
      (before.value_or(after.value_or(minimum)).area_mm2 + after.value_or(before.value_or(minimum)).area_mm2) / 2;
  summary.area_stenosis = 1 - minimum.area_mm2 / reference;

  // Frames that do not count neither end the lesion nor extend it.
  const auto lesion_end = [&](Index move) {
    Index end = minimum.frame;
    for (Index i = end; all.contains(i); i += move) {
      if (!counts(frames[i])) continue;
      if (frames[i].area_mm2 >= 0.8 * reference) break;
      end = i;
    }
    return end;
  };
  const Index length = minimum.area_mm2 < 0.8 * reference ? lesion_end(1) - lesion_end(-1) + 1 : 0;
  summary.lesion_length_mm = static_cast<double>(length) * *pitch_mm;
  return summary;
}

}  // namespace biokern::lumen
