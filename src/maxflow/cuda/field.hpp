// The state of a flow on the GPU, and the kernel that maximises it.
#pragma once

#include "core/cuda/gpu.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::maxflow {

/// The nodes that one thread block holds in shared memory.
BIOKERN_HOST_DEVICE constexpr Offset tile_size(int neighbours) {
  return is_volume(neighbours) ? Offset{8, 8, 4} : Offset{16, 16, 1};
}

/// Planes of a grid padded to whole tiles, x fastest, each between guards. A step over the border lands on a guard or
/// wraps round to some other node; neither has capacity to or from there.
struct Field {
  /// The terminal capacity minus the net outflow.
  int* excess;
  int* height;
  /// Bit d is set if capacity is left in direction d.
  unsigned* open;
  /// One plane for each direction, `plane` apart.
  int* residual;
  Index plane;
  int row;
  int slice;
  Offset tiles;

  [[nodiscard]] BIOKERN_HOST_DEVICE int at(Offset p) const { return p.z * slice + p.y * row + p.x; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int tile_count() const { return tiles.x * tiles.y * tiles.z; }
};

struct Plan {
  /// +1 moves excess towards deficits; -1 moves deficits towards excess, against the edges.
  int side;
  /// Keeps to exact heights, which is slow but sure to end.
  bool cautious;
};

/// Queues a bounded number of rounds. If they maximise the flow, `*finished` becomes 1 and the smallest optimal object
/// has heights below kNoPath.
void push_relabel(cuda::Gpu& gpu, int neighbours, const Field& field, Plan plan, int* finished);

}  // namespace biokern::maxflow
