// The steps of push-relabel within one tile, for a block that has a thread for each node.
#pragma once

#include "maxflow/cuda/agenda.cuh"
#include "maxflow/cuda/field.hpp"

namespace biokern::maxflow {

/// One thread's view of the tile that its block works on.
template <int N>
class Tile {
  static constexpr int kX = tile_size(N).x;
  static constexpr int kY = tile_size(N).y;
  static constexpr int kZ = tile_size(N).z;
  static constexpr int kRimZ = is_volume(N) ? 1 : 0;
  static constexpr int kFramed = (kX + 2) * (kY + 2) * (kZ + 2 * kRimZ);
  /// This tile, among the 3x3x3 around it.
  static constexpr int kSelf = 13;
  /// Pushes and relabels in one visit.
  static constexpr int kSweeps = 12;

 public:
  static constexpr int kThreads = kX * kY * kZ;

  struct Shared {
    /// With a frame of the neighbouring tiles' heights. A measurement reads one copy and writes the other.
    int height[2][kFramed];
    /// What each node pushed in each direction, in this sweep.
    int sent[N][kThreads];
    /// A bit for each of the 3x3x3 tiles that need a visit.
    unsigned woken;
    /// The agenda's.
    int slot;
  };

  __device__ Tile(const Field& field, Agenda& agenda, Shared& shared, int index)
      : field_(field),
        agenda_(agenda),
        shared_(shared),
        index_(index),
        corner_(field.at({place().x * kX, place().y * kY, place().z * kZ})),
        node_(corner_ + field.at(own())) {}

  /// Starts a measurement: height 0 at the deficits for side +1, or at the excess for side -1; no path elsewhere.
  /// Returns whether any node is left to measure.
  [[nodiscard]] __device__ bool reset(int side, bool revive) const {
    int height = revive ? 0 : field_.height[node_];
    if (height != kSettled) {
      height = side * field_.excess[node_] < 0 ? 0 : kNoPath;
      field_.height[node_] = height;
      unsigned open = 0;
#pragma unroll
      for (int d = 0; d < N; ++d) open |= (height != 0 && *edge(d, side) > 0 ? 1U : 0U) << d;
      field_.open[node_] = open;
    }
    return __syncthreads_or(height == kNoPath) != 0;
  }

  /// Lowers heights until they agree with the frame.
  __device__ void relax() const {
    const unsigned any_open = field_.open[node_];
    const int before = load_heights();
    const unsigned open = before == kSettled || before <= 1 ? 0 : any_open;
    int height = before;
    const auto lower = [&](int now) {
      const int last = height;
      if (open != 0) {
        unsigned least = height;
#pragma unroll
        for (int d = 0; d < N; ++d) least = min(least, height_at(now, d) + ((open >> d & 1) != 0 ? 1U : kSettled));
        shared_.height[now ^ 1][framed(own())] = height = static_cast<int>(least);
      }
      return height < last;
    };
    do {
      lower(0);
      __syncthreads();
    } while (__syncthreads_or(lower(1)) != 0);
    unsigned woken = 0;
    if (height < before) {
      field_.height[node_] = height;
#pragma unroll
      for (int d = 0; d < N; ++d) {
        if (owner(d) != kSelf && height + 1 < height_at(0, d) && height_at(0, d) != kSettled) woken |= 1U << owner(d);
      }
    }
    finish(woken);
  }

  struct Survey {
    bool settled;
    /// Flow can move in the tile.
    bool active;
  };

  /// Ends a measurement, and settles the nodes without a path.
  [[nodiscard]] __device__ Survey survey(int side) const {
    const int height = field_.height[node_];
    const int excess = side * __ldcg(&field_.excess[node_]);
    if (height == kNoPath) field_.height[node_] = kSettled;
    const bool live = __syncthreads_or(height < kNoPath) != 0;
    return {!live, __syncthreads_or(height < kNoPath && excess > 0) != 0};
  }

  /// Alternates pushing and relabelling. Other tiles only ever add to this one's excess and outgoing capacity, so what
  /// was loaded is safe to spend, and changes on the border go back as atomic differences.
  __device__ void discharge(Plan plan) const {
    const int side = plan.side;
    const int self = threadIdx.x;
    const int loaded_excess = side * __ldcg(&field_.excess[node_]);
    int loaded[N];
    int residual[N];
#pragma unroll
    for (int d = 0; d < N; ++d) residual[d] = loaded[d] = __ldcg(edge(d, side));
    int height = load_heights();
    int excess = loaded_excess;
    int active = 1;
    for (int sweep = 0; sweep < kSweeps && active != 0; ++sweep) {
      int around[N];
      int spare = height < kNoPath ? max(excess, 0) : 0;
      excess -= spare;
#pragma unroll
      for (int d = 0; d < N; ++d) {
        around[d] = height_at(0, d);
        const int amount = around[d] < height ? min(spare, residual[d]) : 0;
        spare -= amount;
        residual[d] -= amount;
        shared_.sent[d][self] = amount;
      }
      excess += spare;
      __syncthreads();
      int lowest = kNoPath - 1;
#pragma unroll
      for (int d = 0; d < N; ++d) {
        const Offset move = step(N, d);
        const int other = self + (move.z * kY + move.y) * kX + move.x;
        const int arrived = owner(d) == kSelf ? shared_.sent[opposite(N, d)][other] : 0;
        excess += arrived;
        residual[d] += arrived;
        if (residual[d] > 0) lowest = min(lowest, around[d]);
      }
      // Lifting the nodes without excess too keeps flow out of exhausted regions.
      if (excess >= 0 && !plan.cautious) height = max(height, lowest + 1);
      shared_.height[0][framed(own())] = height;
      active = __syncthreads_or(excess > 0 && height < kNoPath);
    }
    field_.height[node_] = height;
    if (excess != loaded_excess) atomicAdd(&field_.excess[node_], side * (excess - loaded_excess));
    unsigned woken = active != 0 ? 1U << kSelf : 0;
#pragma unroll
    for (int d = 0; d < N; ++d) {
      const int amount = loaded[d] - residual[d];
      if (amount == 0) continue;
      if (owner(d) == kSelf) {
        *edge(d, side) = residual[d];
      } else {
        atomicAdd(edge(d, side), -amount);
        atomicAdd(edge(d, -side), amount);
        atomicAdd(&field_.excess[node_ + field_.at(step(N, d))], side * amount);
        woken |= 1U << owner(d);
      }
    }
    finish(woken);
  }

 private:
  [[nodiscard]] __device__ static Offset own() {
    const unsigned i = threadIdx.x;
    return {static_cast<int>(i % kX), static_cast<int>(i / kX % kY), static_cast<int>(i / (kX * kY))};
  }
  [[nodiscard]] __device__ static int framed(Offset p) {
    return ((p.z + kRimZ) * (kY + 2) + p.y + 1) * (kX + 2) + p.x + 1;
  }
  [[nodiscard]] __device__ Offset place() const {
    const Offset tiles = field_.tiles;
    return {index_ % tiles.x, index_ / tiles.x % tiles.y, index_ / (tiles.x * tiles.y)};
  }

  /// Which of the 3x3x3 tiles holds the neighbour in direction `d`.
  [[nodiscard]] __device__ static int owner(int d) {
    const auto crossing = [](int at, int move, int size) { return at == (move > 0 ? size - 1 : 0) ? move : 0; };
    const Offset move = step(N, d);
    return kSelf + crossing(own().x, move.x, kX) + 3 * crossing(own().y, move.y, kY) +
           9 * crossing(own().z, move.z, kZ);
  }

  [[nodiscard]] __device__ int height_at(int copy, int d) const {
    return shared_.height[copy][framed(own()) + framed(step(N, d)) - framed({})];
  }

  /// The capacity towards the neighbour in direction `d`, or from it for side -1.
  [[nodiscard]] __device__ int* edge(int d, int side) const {
    const Index start = side > 0 ? d * field_.plane : opposite(N, d) * field_.plane + field_.at(step(N, d));
    return field_.residual + start + node_;
  }

  /// Fills both copies of the heights, and returns this node's.
  __device__ int load_heights() const {
#pragma unroll
    for (int base = 0; base < kFramed; base += kThreads) {
      const unsigned i = base + threadIdx.x;
      if (i >= kFramed) break;
      const Offset p{static_cast<int>(i % (kX + 2)) - 1, static_cast<int>(i / (kX + 2) % (kY + 2)) - 1,
                     static_cast<int>(i / ((kX + 2) * (kY + 2))) - kRimZ};
      shared_.height[0][i] = shared_.height[1][i] = __ldcg(&field_.height[corner_ + field_.at(p)]);
    }
    if (threadIdx.x == 0) shared_.woken = 0;
    __syncthreads();
    return shared_.height[0][framed(own())];
  }

  /// Calls the tiles that any thread's `woken` names, and leaves shared memory free for the next visit.
  __device__ void finish(unsigned woken) const {
    const int i = threadIdx.x;
    woken = __reduce_or_sync(cuda::kWholeWarp, woken);
    if (woken != 0 && i % cuda::kWarpSize == 0) atomicOr(&shared_.woken, woken);
    __syncthreads();
    int called = Agenda::kNone;
    if (i < 27 && (shared_.woken >> i & 1) != 0) {
      const Offset tiles = field_.tiles;
      const Offset p{place().x + i % 3 - 1, place().y + i / 3 % 3 - 1, place().z + i / 9 - 1};
      if (p.x >= 0 && p.x < tiles.x && p.y >= 0 && p.y < tiles.y && p.z >= 0 && p.z < tiles.z) {
        called = (p.z * tiles.y + p.y) * tiles.x + p.x;
      }
    }
    agenda_.report(called);
  }

  const Field& field_;
  Agenda& agenda_;
  Shared& shared_;
  int index_;
  int corner_;
  int node_;
};

}  // namespace biokern::maxflow
