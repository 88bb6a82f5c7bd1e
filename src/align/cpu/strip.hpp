// The sliding window: one strip of one pair's matrix, with the rows spread over SIMD lanes.
#pragma once

#include "align/job.hpp"
#include "align/walk.hpp"

namespace biokern::align::cpu {

/// Each lane holds this many rows, and is one column behind the lane above it.
inline constexpr int kRowsPerLane = 4;
/// Readable elements that a strip needs after its upper edge.
inline constexpr int kEdgeMargin = 128;

/// `T` is std::int8_t or std::int16_t. Edges are differences of G, as in cell-inl.hpp.
template <class T>
struct Strip {
  /// At most `kRowsPerLane * lane_count` letters.
  Codes query;
  /// Part of an Encoded.
  Codes target;
  /// The upper edge, a value for each column; replaced by the lower edge. Linear gaps leave `gaps` alone.
  T* steps;
  T* gaps;
  /// The left edge, a value for each row; replaced by the right edge.
  T* side_steps;
  T* side_gaps;
  /// Null, or room for `direction_bytes`.
  std::uint8_t* directions = nullptr;
};

void slide(const Shifted& scoring, const Strip<std::int8_t>& strip);
void slide(const Shifted& scoring, const Strip<std::int16_t>& strip);

[[nodiscard]] inline Index direction_bytes(Index columns, int lanes, bool affine) {
  return (columns + lanes) * kRowsPerLane * direction_bits(affine) * (lanes / 8);
}

/// A test of the Directions of the strip's cell in row `i` and column `j`, from 0.
[[nodiscard]] inline auto strip_cell(const std::uint8_t* directions, int lanes, bool affine, int i, int j) {
  const int depth = i / kRowsPerLane;
  const int lane = lanes - 1 - depth;
  const int mask_bytes = lanes / 8;
  const Index vector = Index{j + depth} * kRowsPerLane + i % kRowsPerLane;
  const std::uint8_t* bytes = directions + vector * direction_bits(affine) * mask_bytes + lane / 8;
  return [bytes, mask_bytes, bit = lane % 8](Direction which) -> bool { return bytes[which * mask_bytes] >> bit & 1; };
}

}  // namespace biokern::align::cpu
