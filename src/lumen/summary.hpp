// The numbers of a whole pullback, from those of its frames.
#pragma once

#include <span>

#include "biokern/lumen.hpp"

namespace biokern::lumen {

/// Frames that stand for the healthy vessel.
struct References {
  std::optional<Site> before;
  std::optional<Site> after;

  /// The largest lumen in each range. A frame at a side branch is taken only for want of another.
  [[nodiscard]] static References largest(std::span<const Frame> frames, Range before, Range after);
  /// One or two `chosen` frames, in rising order. A single one goes on its side of `middle`.
  [[nodiscard]] static References of(std::span<const Frame> frames, std::span<const Index> chosen, Index middle);

  /// The mean of their areas raised to `power`; empty if there are none.
  [[nodiscard]] std::optional<double> mean(double power = 1) const;
};

/// Sets each frame's position and length, at even steps or as they were measured.
void place_frames(std::span<Frame> frames, double pitch_mm);
void place_frames(std::span<Frame> frames, std::span<const double> positions_mm);
/// NaN without a frame pitch.
[[nodiscard]] double length_mm(std::span<const Frame> frames, Range range);
/// The frames within `reach_mm` of `frame`; itself alone without a frame pitch.
[[nodiscard]] Range frames_near(std::span<const Frame> frames, Index frame, double reach_mm);

/// `chosen` is empty, or the reviewer's references in rising order.
[[nodiscard]] Summary summarise(std::span<const Frame> frames, std::span<const Index> chosen = {});

/// Says what the summary rests on, and what it leaves out.
void warn_of_doubts(Context& context, const Result& result, bool found_catheter, bool has_chosen_references);

}  // namespace biokern::lumen
