// Nodes stored in blocks of 64, so that neighbours in every direction share pages and cache lines.
#pragma once

#include <array>

#include "maxflow/neighbours.hpp"

namespace biokern::maxflow {

using NodeId = std::int32_t;

template <int N, class Residual>
struct Node {
  /// The terminal capacity minus the net outflow.
  std::int32_t excess;
  /// At most the number of residual edges to a deficit.
  std::int32_t height;
  std::array<Residual, N> residual;
};

/// Blocks are 8x8, or 4x4x4 in a volume. A step over the border lands on a guard or wraps round to some other node;
/// neither has capacity to or from there, so no step needs a test.
template <int N>
class BlockedGrid {
 public:
  static constexpr Index kSide = is_volume(N) ? 4 : 8;
  static constexpr Index kDepth = is_volume(N) ? 4 : 1;
  static constexpr Index kBlock = 64;

  explicit BlockedGrid(Shape shape)
      : blocks_{divide_up(shape.x, kSide), divide_up(shape.y, kSide), divide_up(shape.z, kDepth)} {
    for_each_node(Box::whole({kSide, kSide, kDepth}), [&](Index x, Index y, Index z) {
      const NodeId from = id(x + kSide, y + kSide, z + kDepth);
      for (int d = 0; d < N; ++d) {
        const Offset move = step(N, d);
        steps_[from % kBlock][d] = id(x + kSide + move.x, y + kSide + move.y, z + kDepth + move.z) - from;
      }
    });
  }

  [[nodiscard]] Shape blocks() const { return blocks_; }
  [[nodiscard]] Index size() const { return blocks_.size() * kBlock; }
  /// How far before the first node, or after the last, a step can land.
  [[nodiscard]] Index guard() const { return ((is_volume(N) ? blocks_.y + 1 : 1) * blocks_.x + 1) * kBlock; }

  /// The part of a node's number that its column adds to that of the first node in its row.
  [[nodiscard]] static NodeId column(Index x) {
    const auto at = static_cast<std::size_t>(x);
    return static_cast<NodeId>(at / kSide * kBlock + at % kSide);
  }
  [[nodiscard]] NodeId id(Index x, Index y, Index z) const {
    const Index block_row = z / kDepth * blocks_.y + y / kSide;
    return static_cast<NodeId>(block_row * blocks_.x * kBlock + (z % kDepth * kSide + y % kSide) * kSide) + column(x);
  }
  /// What to add to `node` for its neighbour in each direction.
  [[nodiscard]] const std::array<NodeId, N>& steps(NodeId node) const { return steps_[node & (kBlock - 1)]; }

 private:
  Shape blocks_;
  std::array<std::array<NodeId, N>, kBlock> steps_{};
};

}  // namespace biokern::maxflow
