// Which tiles need a visit, in a kernel whose blocks are all resident. Each tile belongs to one block, which watches
// for calls to it, so work passes from tile to tile without a grid-wide barrier. A phase ends when no call is open.
#pragma once

#include <cuda/atomic>

#include "core/cuda/launch.cuh"

namespace biokern::maxflow {

/// Every thread of a block makes the same calls, with the same arguments unless stated.
class Agenda {
 public:
  static constexpr int kNone = -1;

  /// The zeroed words that `blocks` blocks need for `tiles` tiles.
  [[nodiscard]] static Index words(int tiles, int blocks) {
    return kLine + Index{2} * blocks * box_size(tiles, blocks);
  }

  /// `slot` is a word of shared memory.
  __device__ Agenda(unsigned* memory, int tiles, int& slot)
      : memory_(memory), box_size_(box_size(tiles, static_cast<int>(gridDim.x))), slot_(slot) {}

  /// Answers a call to one of the block's tiles, which must be followed by `report`; kNone when the phase has ended.
  /// The first use in a phase says that the block has visited all that it knew of itself.
  [[nodiscard]] __device__ int next() {
    if (!waiting_) {
      waiting_ = true;
      answered_ = 1;
      report(kNone);
    }
    if (threadIdx.x < cuda::kWarpSize) watch();
    __syncthreads();
    const int slot = slot_;
    if (slot > 0) return (slot - 1) * gridDim.x + blockIdx.x;
    waiting_ = false;
    ++phase_;
    return kNone;
  }

  /// A phase without calls: waits until every block has got this far.
  __device__ void meet() { (void)next(); }

  /// Publishes the block's writes. Each thread of the first warp names a tile to call, or kNone.
  __device__ void report(int tile) {
    __syncthreads();
    if (threadIdx.x >= cuda::kWarpSize) return;
    const unsigned calls = __popc(__ballot_sync(cuda::kWholeWarp, tile != kNone));
    const unsigned change = calls - answered_;
    answered_ = 0;
    // Each block starts a phase with one call open, so the count is -phase * blocks just when that phase has ended.
    if (calls > 0) {
      if (threadIdx.x == 0 && change != 0) atomicAdd(memory_, change);
      __syncwarp();
      fence();
      if (tile != kNone) atomicAdd(box(tile % gridDim.x) + 1 + tile / gridDim.x, 1);
    } else if (change != 0) {
      fence();
      const unsigned open = threadIdx.x == 0 ? atomicAdd(memory_, change) + change + phase_ * gridDim.x : 1;
      if (__all_sync(cuda::kWholeWarp, open != 0) != 0) return;
      fence();
      for (unsigned block = threadIdx.x; block < gridDim.x; block += cuda::kWarpSize) atomicAdd(box(block), 1);
    }
  }

 private:
  static constexpr int kLine = cuda::kWarpSize;

  [[nodiscard]] BIOKERN_HOST_DEVICE static int box_size(int tiles, int blocks) {
    return round_up(1 + divide_up(tiles, blocks), kLine);
  }
  __device__ static void fence() {
    ::cuda::atomic_thread_fence(::cuda::memory_order_acq_rel, ::cuda::thread_scope_device);
  }

  /// A block's counts of calls: that the phase has ended, then one for each of its tiles. Phases alternate between two
  /// boxes, since others may be a phase ahead.
  [[nodiscard]] __device__ unsigned* box(unsigned block) const {
    return memory_ + kLine + (2 * block + (phase_ & 1)) * box_size_;
  }

  /// The first warp goes round the box, from the last call that it answered to the next.
  __device__ void watch() {
    unsigned* const counts = box(blockIdx.x);
    for (;; from_ += cuda::kWarpSize) {
      if (from_ >= box_size_) from_ -= box_size_;
      int slot = from_ + static_cast<int>(threadIdx.x);
      if (slot >= box_size_) slot -= box_size_;
      const unsigned count =
          ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device>(counts[slot]).load(::cuda::memory_order_acquire);
      const int first = __ffs(static_cast<int>(__ballot_sync(cuda::kWholeWarp, count != 0))) - 1;
      if (first < 0) continue;
      if (static_cast<int>(threadIdx.x) == first) {
        atomicSub(&counts[slot], count);
        slot_ = slot;
      }
      answered_ = __shfl_sync(cuda::kWholeWarp, slot > 0 ? count : 0, first);
      from_ += first + 1;
      return;
    }
  }

  unsigned* memory_;
  int box_size_;
  int& slot_;
  unsigned phase_ = 1;
  bool waiting_ = false;
  /// These two matter in the first warp only.
  unsigned answered_ = 0;
  int from_ = 0;
};

}  // namespace biokern::maxflow
