// The polar transform on the CPU.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "lumen/formulas.hpp"

namespace biokern::lumen::cpu {

/// Frames that are quickest to resample together.
inline constexpr int kGroup = 4;

/// The samples of a map in an order that goes down the frame, so that it is read once and in order.
struct Route {
  /// Samples in a segment, and segments in a batch.
  static constexpr int kLength = 32;
  static constexpr int kSegments = 8;

  struct Segment {
    int ray;
    int radius;
  };
  struct Batch {
    std::array<Segment, kSegments> segments;
    /// The lowest row of the frame that this batch or an earlier one reads.
    int last_row;
  };

  /// Leaves out the radii below `first`.
  Route(const PolarMap& polar_map, int first);

  /// Scratch memory for a group's interleaved rows. The first row stands again after the last.
  [[nodiscard]] Index ring_bytes() const { return Index{ring_rows + 1} * map.width * kGroup; }

  PolarMap map;
  std::vector<Batch> batches;
  /// What is read of each row.
  std::vector<Range> columns;
  /// A power of two; no batch reads a row that lies this far above its last.
  int ring_rows = 1;
};

/// Fills one of `polars` for each of up to kGroup frames. Their rows need room for Route::kLength zeros at the end.
void to_polar(const Route& route, std::span<const Byte* const> frames, Byte* ring, const ImageView<Byte>* polars);

}  // namespace biokern::lumen::cpu
