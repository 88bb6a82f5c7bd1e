// The GPU's work lists, and the kernels that run them.
#pragma once

#include <algorithm>

#include "align/cpu/window.hpp"
#include "align/job.hpp"
#include "core/cuda/gpu.hpp"

namespace biokern::align::gpu {

/// The rows that a thread keeps in registers. A strip has this many for each thread of its group.
inline constexpr int kRowsPerThread = 16;
inline constexpr int kWarpRows = 32 * kRowsPerThread;
inline constexpr int kWarpsPerBlock = 8;
inline constexpr int kBlocksPerMultiprocessor = 2;
/// The smallest group is 1 << this many threads.
inline constexpr int kLeastGroupShift = 2;

/// A Finish as one number, ordered by value and then by the tie rule, so that an atomic maximum finds the best.
struct FinishKey {
  unsigned long long bits;

  BIOKERN_HOST_DEVICE static FinishKey in_last_row(int value, int column) {
    return {static_cast<unsigned long long>(static_cast<unsigned>(value) ^ kSign) << 32 |
            static_cast<unsigned>(column)};
  }
  BIOKERN_HOST_DEVICE static FinishKey in_last_column(int value, int row) {
    return {in_last_row(value, row).bits | kSign};
  }

  [[nodiscard]] BIOKERN_HOST_DEVICE int value() const { return static_cast<int>((bits >> 32) ^ kSign); }
  [[nodiscard]] BIOKERN_HOST_DEVICE int row(int rows) const { return (bits & kSign) != 0 ? place() : rows; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int column(int columns) const { return (bits & kSign) != 0 ? columns : place(); }

 private:
  static constexpr unsigned kSign = 1U << 31;
  [[nodiscard]] BIOKERN_HOST_DEVICE int place() const { return static_cast<int>(bits & (kSign - 1)); }
};

/// An Encoded in device memory.
struct DeviceSequences {
  const Code* codes;
  const Index* starts;
  const int* lengths;
};

/// What every kernel reads and writes. `finishes` and `counter` must start as zeros.
struct Problem {
  DeviceSequences queries;
  DeviceSequences targets;
  const Pair* pairs;
  /// One for each of `pairs`.
  FinishKey* finishes;
  /// Hands out the work.
  unsigned* counter;
};

/// Neighbouring pairs that one warp fills side by side, in groups of `1 << group_shift` threads.
struct Ticket {
  std::uint32_t first;
  std::uint16_t count;
  std::uint16_t group_shift;
  /// The largest among the pairs.
  int rows;
  int columns;
  /// Where its directions begin, counted in one thread's share of one step.
  Index directions;

  [[nodiscard]] BIOKERN_HOST_DEVICE int strips() const { return divide_up(rows, kRowsPerThread << group_shift); }
  [[nodiscard]] BIOKERN_HOST_DEVICE int steps() const { return columns + (1 << group_shift) - 1; }
  /// One for each group and step, and one step more.
  [[nodiscard]] BIOKERN_HOST_DEVICE int edges() const { return (steps() + 1) * (32 >> group_shift); }
};

struct Batch {
  Problem problem;
  const Ticket* tickets;
  unsigned ticket_count;
  /// For each resident warp, room for any ticket's edges, of 8 bytes each.
  void* edges;
  Index edge_stride;
  /// Null without traceback. A share has 4 bytes with linear gaps and 8 with affine ones.
  void* directions;
};

[[nodiscard]] inline unsigned batch_blocks(const cuda::Gpu& gpu, unsigned tickets) {
  return std::min<unsigned>(divide_up<unsigned>(tickets, kWarpsPerBlock),
                            gpu.multiprocessors() * kBlocksPerMultiprocessor);
}

/// Keeps packed 16-bit values above zero.
[[nodiscard]] BIOKERN_HOST_DEVICE int packed_bias(const Shifted& scoring) { return 4 * scoring.open + 1; }

/// With `packed`, each group fills two pairs at once in 16-bit halves, and records no directions.
void fill_batch(cuda::Gpu& gpu, const Shifted& scoring, const Batch& batch, bool packed);

/// Where a pair's CIGAR lies among the runs.
struct RunRange {
  std::uint32_t first;
  std::uint32_t count;
};

/// Walks every pair of a filled batch. `scratch` has room for `scratch_ends`, one for each pair of the problem.
void trace_batch(cuda::Gpu& gpu, const Shifted& scoring, const Batch& batch, Run* scratch,
                 const std::uint32_t* scratch_ends, Run* runs, unsigned* run_count, RunRange* ranges);

/// A pair whose strips go to different warps.
struct Pipeline {
  /// The number of strips of all earlier pairs.
  unsigned first_strip;
  /// Every `stride`-th edge is kept; 0 keeps none.
  int stride;
  /// One row that starts as zeros, through which the strips pass their edges.
  cpu::RowCell* edge;
  cpu::RowCell* kept;
};

/// `pipelines` has one entry for each pair of the problem.
void fill_pipelines(cuda::Gpu& gpu, const Shifted& scoring, const Problem& problem, const Pipeline* pipelines,
                    int count, unsigned strips);

}  // namespace biokern::align::gpu
