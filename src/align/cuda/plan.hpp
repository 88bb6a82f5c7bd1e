// Sorting pairs into the GPU's work lists.
#pragma once

#include "align/cuda/kernels.hpp"

namespace biokern::align::gpu {

/// The tickets of one launch.
struct Wave {
  Range tickets;
  Range pairs;
  bool packed = false;
  /// What it needs of the memory that all waves share.
  Index edge_stride = 0;
  Index direction_shares = 0;
  Index runs = 0;
};

struct Plan {
  std::vector<Ticket> tickets;
  std::vector<Wave> waves;
  /// With traceback: for each pair of a wave, the end of its room among the wave's runs.
  Pooled<std::uint32_t> run_ends;
  /// The pairs before this one are pipelined.
  Index first_batched = 0;
};

/// Reorders the job's pending pairs, and plans them for a GPU that runs `warps` at once.
[[nodiscard]] Plan make_plan(Context& context, Job& job, int warps, Index direction_bytes);

}  // namespace biokern::align::gpu
