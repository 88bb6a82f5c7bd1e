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

/// The edges of `trace`, bridged across its shadows and smoothed.
void outline(const Trace& trace, const Rules& rules, const RaySet& shadows, Radii radii);
/// Takes out of a contour what neither neighbour has, if both agree with most of it.
void steady(ConstRadii before, ConstRadii own, ConstRadii after, Radii steadied);
/// Bends the contour so that it meets each pin exactly.
void pass_through(std::span<const PinnedRay> pins, Radii radii);

/// Sets the bridged angle, the confidence and the doubts.
void review(const Trace& trace, const Rules& rules, const RaySet& shadows, Frame& frame);
/// Sets the area, the diameters and the eccentricity.
void measure(ConstRadii radii, Frame& frame);
[[nodiscard]] Summary summarise(std::span<const Frame> frames, std::optional<double> pitch_mm);

}  // namespace biokern::lumen
