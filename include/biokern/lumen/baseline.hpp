// A pullback against an earlier one of the same vessel.
#pragma once

#include "biokern/lumen.hpp"

namespace biokern::lumen {

/// A frame and the baseline's frame at the same place. Both are in their summaries.
struct FramePair {
  Site now;
  Site baseline;
  /// Turning the baseline's frame clockwise by this lays it on the other.
  double rotation_degrees = 0;

  [[nodiscard]] double gain_mm2() const { return now.area_mm2 - baseline.area_mm2; }
};

struct Comparison {
  /// In the order of the frames; never empty.
  std::vector<FramePair> pairs;
  /// The best single move: a frame's position in the baseline less its own, and the rotation.
  double offset_mm = 0;
  double rotation_degrees = 0;
  /// The correlation of the lumen's shapes under that move, up to 1.
  double agreement = 0;

  /// The pair at which the baseline's lumen is smallest.
  [[nodiscard]] const FramePair& narrowest() const;
  [[nodiscard]] double mean_gain_mm2() const;
};

/// Registers the baseline along and around the vessel, by the shape of the lumen whatever its size.
///
/// Of each result it reads the radii, the frames' areas, positions, lengths and `in_summary`, and the frame pitch.
/// Throws InvalidInput without a pitch, or if the shapes agree no better than those of different vessels may.
[[nodiscard]] Comparison compare(Context& context, const Result& result, const Result& baseline);

/// One row a pair.
[[nodiscard]] Table to_table(const Comparison& comparison);

}  // namespace biokern::lumen
