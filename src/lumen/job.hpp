// What the back ends are given, and the steps before and after them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/dispatch.hpp"
#include "core/function_ref.hpp"
#include "lumen/formulas.hpp"

namespace biokern::lumen {

/// `rays` lines over one turn, with samples `step` pixels apart.
[[nodiscard]] std::vector<Line> lines_of(Shape frame, Point centre, const std::optional<PolarLayout>& polar, int rays,
                                         double step);

/// For each row, the pixels that can bear on a field of `radius` pixels.
[[nodiscard]] std::vector<Range> columns_of(const Pullback& pullback, Point centre, double radius);

/// The pixel `radius` pixels from the axis, in the direction `degrees`.
[[nodiscard]] Point locate(Shape frame, Point centre, const std::optional<PolarLayout>& polar, double degrees,
                           double radius);

/// Where the rows and columns of one polar frame lie.
struct Turn {
  double first_sample;
  /// Of row 0.
  double first_degrees;
  /// 360, or -360 for rows that go anticlockwise.
  double sweep;
  Index rows;

  /// As `regular` leaves every frame.
  [[nodiscard]] static Turn of(const PolarLayout& polar, Shape shape);
  /// As `frame` is stored.
  [[nodiscard]] static Turn of(const PolarLayout& polar, Shape shape, Index frame);

  [[nodiscard]] double degrees_of(double row) const { return first_degrees + row / static_cast<double>(rows) * sweep; }
  [[nodiscard]] Point pixel_at(double degrees, double radius) const;
};

/// A correction in polar terms.
struct PinnedRay {
  Index frame;
  int ray;
  Cost radius;
  double radius_mm;
};

struct Job {
  const Pullback& pullback;
  Overlay overlay;
  PolarMap map;
  /// From `columns_of`.
  std::span<const Range> columns;
  Rules rules;
  /// Sorted by frame.
  std::span<const PinnedRay> pins;
  bool finds_echoes = false;

  [[nodiscard]] std::span<const PinnedRay> pins_of(Index frame) const {
    return std::ranges::equal_range(pins, frame, {}, &PinnedRay::frame);
  }
  /// kFree for each ray of `frame`, or its pin.
  void fill_roles(Index frame, Cost* roles) const {
    std::fill_n(roles, kRays, kFree);
    for (const PinnedRay& pin : pins_of(frame)) roles[pin.ray] = pin.radius;
  }
};

[[nodiscard]] inline Index frame_bytes(const Pullback& pullback) {
  return pullback.shape.x * pullback.shape.y * pullback.channels;
}
/// Writes a frame to host memory without gaps.
void copy_frame(Context& context, const Pullback& pullback, Index frame, Byte* target);
/// The same frames, with the A-lines of each where they lie without drift, seam or padding. Both arguments must outlive
/// the result.
[[nodiscard]] Pullback regular(Context& context, const Pullback& pullback);

/// What a few frames tell about the whole pullback.
struct Survey {
  Overlay overlay = Overlay::none;
  Point centre;
  double sheath_radius_mm = 0;
  bool found_catheter = false;
};

[[nodiscard]] Survey survey(Context& context, const Pullback& pullback, double pixel_mm, std::optional<Point> centre);

}  // namespace biokern::lumen
