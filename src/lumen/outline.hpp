// From a frame's trace to its contour and its numbers. All back ends share this host code.
#pragma once

#include <bitset>

#include "lumen/job.hpp"

namespace biokern::lumen {

/// Millimetres from the axis, ray by ray.
using Radii = std::span<float, kRays>;
using ConstRadii = std::span<const float, kRays>;
using RaySet = std::bitset<kRays>;

/// Neighbouring rays; `first + length` may pass the end of the turn.
struct Run {
  int first;
  int length;
};

/// The longest first.
[[nodiscard]] std::vector<Run> runs_of(const RaySet& rays);
/// The rays on which no wall can be seen.
[[nodiscard]] RaySet shadows_of(const Trace& trace, const Rules& rules);
/// Those that the contour crosses by a guess: for the paper's method, only the blind ones.
[[nodiscard]] RaySet bridged_rays(const Trace& trace, const Rules& rules, RaySet shadows);
/// The rays outside the shadows that meet a clear edge.
[[nodiscard]] RaySet clear_rays(const Trace& trace, const RaySet& shadows);

/// The edges of `trace`, bridged across its shadows and smoothed.
void outline(const Trace& trace, const Rules& rules, const RaySet& shadows, Radii radii);
/// Where `frame` has no clear edge but both its neighbours have, and they agree, gives it their shape. Returns whether
/// it did. It reads only clear rays and writes only others, so all frames may be done at once.
bool borrow_from_neighbours(ImageView<float> radii, std::span<const RaySet> clear, Index frame);
/// Bends the contour so that it meets each pin exactly.
void pass_through(std::span<const PinnedRay> pins, Radii radii);

/// A contour around its own centroid.
struct Polygon {
  explicit Polygon(ConstRadii radii);

  std::array<Point, kRays> points;
  /// From the axis.
  Point centroid;
  double area_mm2 = 0;
};

/// Sets the area, the diameters and the eccentricity.
void measure(ConstRadii radii, Frame& frame);
/// Sets the rest of a measured frame, but for the corrections.
void review(const Trace& trace, const Rules& rules, const RaySet& shadows, ConstRadii radii, Frame& frame);
/// Blood that fills the lumen looks like a tight lesion in one frame. Tells them apart by the frames that lead there.
void tell_blood_from_lesions(std::span<Frame> frames, double sheath_mm);

}  // namespace biokern::lumen
