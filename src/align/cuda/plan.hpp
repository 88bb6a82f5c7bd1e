// Sorting pairs into the GPU's work lists.
#pragma once

#include "align/cuda/kernels.hpp"

namespace biokern::align::gpu {

/// Whether the scores suit packed cells, and the profiles of one or two queries for each thread fit a block.
[[nodiscard]] bool can_pack(const cuda::Gpu& gpu, const Shifted& scoring, int queries);
/// Whether the cells of such a pair do.
[[nodiscard]] bool fits_halves(const Shifted& scoring, int rows, int columns);

/// How a pair is filled. Larger values run first.
struct Class {
  unsigned group_shift : 3;
  unsigned wide : 1;
  unsigned banded : 1;
  unsigned pipelined : 1;

  [[nodiscard]] unsigned rank() const { return pipelined << 5 | banded << 4 | wide << 3 | group_shift; }
  static Class of_rank(unsigned rank) { return {rank & 7, rank >> 3 & 1, rank >> 4 & 1, rank >> 5 & 1}; }
};

class Classifier {
 public:
  /// `queries` is as for `can_pack`.
  Classifier(const cuda::Gpu& gpu, const Job& job, int queries);

  [[nodiscard]] Class operator()(int rows, int columns) const;

 private:
  const Shifted& scoring_;
  Strategy strategy_;
  bool packs_;
  Index most_steps_;
};

/// The tickets of one launch.
struct Wave {
  Range tickets;
  Range pairs;
  bool packed = false;
  bool banded = false;
  /// What it needs of the memory that all waves share.
  Index edge_stride = 0;
  Index direction_shares = 0;
  Index runs = 0;
};

struct Plan {
  /// In pinned memory.
  Pooled<Ticket> tickets;
  std::vector<Wave> waves;
  /// With traceback: for each pair of a wave, the end of its room among the wave's runs.
  Pooled<std::uint32_t> run_ends;
  /// The pairs before this one are pipelined.
  Index first_batched = 0;
};

/// Reorders the job's pending pairs, and plans them. `bands` is empty, or has one for each index.
[[nodiscard]] Plan make_plan(const cuda::Gpu& gpu, Job& job, std::span<const Band> bands, Index direction_bytes);

}  // namespace biokern::align::gpu
