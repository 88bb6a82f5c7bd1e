// Tiled push-relabel as one resident kernel, whose blocks meet at grid-wide barriers and never wait for the host.
//
// A round measures exact heights, settles the nodes without a path, and discharges the tiles that hold excess. Between
// measurements a tile sees stale heights around it; that can send flow the wrong way but keeps it feasible, and only
// exact heights end the search.
#include <cooperative_groups.h>

#include "core/cuda/launch.cuh"
#include "maxflow/cuda/field.hpp"

namespace biokern::maxflow {
namespace {

constexpr int kRoundsPerLaunch = 256;
/// Pushes and relabels in one visit to a tile, and such visits between two measurements.
constexpr int kSweeps = 8;
constexpr int kSteps = 16;

/// The tiles to visit in this step and the next; every thread of the grid holds the same copy.
class Agenda {
 public:
  __device__ Agenda(int* memory, int tiles) : memory_(memory), tiles_(tiles) {}

  [[nodiscard]] __device__ int count() const { return count_; }
  [[nodiscard]] __device__ int tile(int i) const { return list(clock_)[i]; }
  /// Whether all of a tile's nodes are settled.
  [[nodiscard]] __device__ int& settled(int tile) const { return memory_[3 * tiles_ + tile]; }

  __device__ void add(int tile) const {
    const int next = clock_ + 1;
    if (atomicExch(&memory_[2 * tiles_ + tile], next) != next) list(next)[atomicAdd(counter(next), 1)] = tile;
  }

  /// Waits for the whole grid and turns to the tiles added since the last call.
  __device__ void advance() {
    if (blockIdx.x == 0 && threadIdx.x == 0) *counter(clock_ + 2) = 0;
    cooperative_groups::this_grid().sync();
    count_ = __ldcg(counter(++clock_));
  }

 private:
  [[nodiscard]] __device__ int* list(int clock) const { return memory_ + (clock & 1) * tiles_; }
  [[nodiscard]] __device__ int* counter(int clock) const { return memory_ + 4 * tiles_ + (clock & 3); }

  int* memory_;
  int tiles_;
  int clock_ = 0;
  int count_ = 0;
};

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

 public:
  static constexpr int kThreads = kX * kY * kZ;

  struct Shared {
    /// With a frame of the neighbouring tiles' heights. A sweep reads one copy and writes the other.
    int height[2][kFramed];
    int residual[N][kThreads];
    int incoming[kThreads];
    /// A bit for each of the 3x3x3 tiles that the next step must visit.
    unsigned woken;
  };

  __device__ Tile(const Field& field, const Agenda& agenda, Shared& shared, int index)
      : field_(field),
        agenda_(agenda),
        shared_(shared),
        index_(index),
        corner_(field.at({place().x * kX, place().y * kY, place().z * kZ})),
        node_(corner_ + field.at(own())) {}

  /// Starts a measurement: height 0 at the deficits for side +1, or at the excess for side -1; no path elsewhere.
  __device__ void reset(int side, bool revive) const {
    int height = revive ? 0 : field_.height[node_];
    if (height != kSettled) {
      height = side * field_.excess[node_] < 0 ? 0 : kNoPath;
      field_.height[node_] = height;
      unsigned open = 0;
#pragma unroll
      for (int d = 0; d < N; ++d) open |= (height != 0 && *edge(d, side) > 0 ? 1U : 0U) << d;
      field_.open[node_] = open;
    }
    if (__syncthreads_or(height == kNoPath) != 0 && threadIdx.x == 0) agenda_.add(index_);
  }

  /// Lowers heights until they agree with the frame.
  __device__ void relax() const {
    const unsigned any_open = field_.open[node_];
    const int before = load_heights();
    const unsigned open = before == kSettled || before <= 1 ? 0 : any_open;
    int height = before;
    for (int now = 0, lowered = 1; lowered != 0; now ^= 1) {
      const int last = height;
      if (open != 0) {
#pragma unroll
        for (int d = 0; d < N; ++d) {
          if ((open >> d & 1) != 0) height = min(height, height_at(now, d) + 1);
        }
        shared_.height[now ^ 1][framed(own())] = height;
      }
      lowered = __syncthreads_or(height < last);
    }
    if (height < before) {
      field_.height[node_] = height;
#pragma unroll
      for (int d = 0; d < N; ++d) {
        if (owner(d) != kSelf && height + 1 < height_at(0, d) && height_at(0, d) != kSettled) wake(owner(d));
      }
    }
    finish();
  }

  /// Ends a measurement: settles the nodes without a path, and lists the tile if flow can move in it.
  __device__ void survey(int side) const {
    const int height = field_.height[node_];
    const int excess = side * field_.excess[node_];
    if (height == kNoPath) field_.height[node_] = kSettled;
    const int live = __syncthreads_or(height < kNoPath);
    const int active = __syncthreads_or(height < kNoPath && excess > 0);
    if (threadIdx.x != 0) return;
    if (live == 0) agenda_.settled(index_) = 1;
    if (active != 0) agenda_.add(index_);
  }

  /// Alternates pushing and relabelling. Other tiles only ever add to this one's excess and outgoing capacity, so what
  /// was loaded is safe to spend, and changes on the border go back as atomic differences.
  __device__ void discharge(Plan plan) const {
    const int side = plan.side;
    const int self = threadIdx.x;
    const int loaded = side * __ldcg(&field_.excess[node_]);
#pragma unroll
    for (int d = 0; d < N; ++d) shared_.residual[d][self] = __ldcg(edge(d, side));
    shared_.incoming[self] = 0;
    int height = load_heights();
    int excess = loaded;
    bool touched = excess > 0;
    int active = 1;
    for (int sweep = 0; sweep < kSweeps && active != 0; ++sweep) {
      const int now = sweep & 1;
      if (excess > 0 && height < kNoPath) excess = push(side, now, height, excess);
      __syncthreads();
      if (const int arrived = shared_.incoming[self]; arrived != 0) {
        shared_.incoming[self] = 0;
        excess += arrived;
        touched = true;
      }
      // Lifting the nodes without excess too keeps flow out of exhausted regions.
      if (excess >= 0 && height < kNoPath && !plan.cautious) {
        int lowest = kNoPath - 1;
#pragma unroll
        for (int d = 0; d < N; ++d) {
          if (shared_.residual[d][self] > 0) lowest = min(lowest, height_at(now, d));
        }
        height = max(height, lowest + 1);
      }
      shared_.height[now ^ 1][framed(own())] = height;
      active = __syncthreads_or(excess > 0 && height < kNoPath);
    }
    field_.height[node_] = height;
    if (touched) {
      atomicAdd(&field_.excess[node_], side * (excess - loaded));
#pragma unroll
      for (int d = 0; d < N; ++d) {
        if (owner(d) == kSelf) *edge(d, side) = shared_.residual[d][self];
      }
    }
    if (active != 0 && self == 0) wake(kSelf);
    finish();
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

  /// Returns the excess left. Only the higher end of an edge touches its two capacities, so they need no atomics.
  __device__ int push(int side, int copy, int height, int excess) const {
    const int self = threadIdx.x;
#pragma unroll
    for (int d = 0; d < N; ++d) {
      if (height_at(copy, d) >= height) continue;
      const int amount = min(excess, shared_.residual[d][self]);
      if (amount == 0) continue;
      excess -= amount;
      shared_.residual[d][self] -= amount;
      const Offset move = step(N, d);
      if (owner(d) == kSelf) {
        const int other = self + (move.z * kY + move.y) * kX + move.x;
        shared_.residual[opposite(N, d)][other] += amount;
        atomicAdd(&shared_.incoming[other], amount);
      } else {
        atomicAdd(edge(d, side), -amount);
        atomicAdd(edge(d, -side), amount);
        atomicAdd(&field_.excess[node_ + field_.at(move)], side * amount);
        wake(owner(d));
      }
    }
    return excess;
  }

  __device__ void wake(int around) const { atomicOr(&shared_.woken, 1U << around); }

  /// Lists the woken tiles, and leaves shared memory free for the next.
  __device__ void finish() const {
    __syncthreads();
    const int i = threadIdx.x;
    const bool woken = i < 27 && (shared_.woken >> i & 1) != 0;
    __syncthreads();
    if (!woken) return;
    const Offset tiles = field_.tiles;
    const Offset p{place().x + i % 3 - 1, place().y + i / 3 % 3 - 1, place().z + i / 9 - 1};
    if (p.x >= 0 && p.x < tiles.x && p.y >= 0 && p.y < tiles.y && p.z >= 0 && p.z < tiles.z) {
      agenda_.add((p.z * tiles.y + p.y) * tiles.x + p.x);
    }
  }

  const Field& field_;
  const Agenda& agenda_;
  Shared& shared_;
  int index_;
  int corner_;
  int node_;
};

template <int N>
__global__ void __launch_bounds__(Tile<N>::kThreads, N == 26 ? 2 : 6)
    push_relabel_kernel(const __grid_constant__ Field field, int* memory, Plan plan, int* finished) {
  __shared__ typename Tile<N>::Shared shared;
  Agenda agenda(memory, field.tile_count());
  const int first = blockIdx.x;
  const int stride = gridDim.x;
  bool optimal = false;
  for (int round = 0; round < kRoundsPerLaunch || optimal; ++round) {
    // A last measurement, from the excess over all nodes, finds the object.
    const bool revive = round == 0 || optimal;
    const auto tile = [&](int index) { return Tile<N>(field, agenda, shared, index); };

    for (int i = first; i < field.tile_count(); i += stride) {
      if (revive || agenda.settled(i) == 0) tile(i).reset(optimal ? -1 : plan.side, revive);
    }
    for (agenda.advance(); agenda.count() > 0; agenda.advance()) {
      for (int i = first; i < agenda.count(); i += stride) tile(agenda.tile(i)).relax();
    }
    if (optimal) break;

    for (int i = first; i < field.tile_count(); i += stride) {
      if (agenda.settled(i) == 0) tile(i).survey(plan.side);
    }
    agenda.advance();
    optimal = agenda.count() == 0;
    if (optimal && plan.side < 0) break;  // Its heights already show what the excess reaches.
    for (int done = 0; done < kSteps && agenda.count() > 0; ++done, agenda.advance()) {
      for (int i = first; i < agenda.count(); i += stride) tile(agenda.tile(i)).discharge(plan);
    }
  }
  if (optimal && first == 0 && threadIdx.x == 0) *finished = 1;
}

}  // namespace

void push_relabel(cuda::Gpu& gpu, int neighbours, const Field& field, int* agenda, Plan plan, int* finished) {
  with_neighbours(neighbours, [&](auto n) {
    const auto kernel = push_relabel_kernel<n.value>;
    const int threads = Tile<n.value>::kThreads;
    int resident = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0));
    Field copy = field;
    std::array<void*, 4> arguments{&copy, static_cast<void*>(&agenda), &plan, static_cast<void*>(&finished)};
    const int blocks = std::min(field.tile_count(), resident * gpu.multiprocessors());
    cuda::check(cudaLaunchCooperativeKernel(kernel, blocks, threads, arguments.data(), 0, gpu.stream()));
  });
}

}  // namespace biokern::maxflow
