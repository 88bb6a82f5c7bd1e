// The numbers of one contour.
#include <cmath>

#include "lumen/outline.hpp"

namespace biokern::lumen {
namespace {

double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }

}  // namespace

Polygon::Polygon(ConstRadii radii) {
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
  area_mm2 = twice_area / 2;
  centroid = {moment.x / (3 * twice_area), moment.y / (3 * twice_area)};
  for (Point& p : points) p = {p.x - centroid.x, p.y - centroid.y};
}

void measure(ConstRadii radii, Frame& frame) {
  const Polygon polygon(radii);
  const auto& points = polygon.points;
  frame.area_mm2 = polygon.area_mm2;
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

}  // namespace biokern::lumen
