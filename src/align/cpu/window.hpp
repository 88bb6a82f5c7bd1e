// One pair at a time with the sliding window, traced back from checkpoints.
#pragma once

#include "align/cpu/scratch.hpp"
#include "align/job.hpp"

namespace biokern::align::cpu {

/// With `banded`, skips the cells that provably lie on no best path. `threads` may share wide strips.
void align_in_window(Job& job, Pair pair, bool banded, int threads, Scratch& scratch);

/// A cell of a row that the GPU kept.
struct alignas(8) RowCell {
  std::int32_t value;
  /// G less F of the cell below.
  std::uint16_t gap_lag;
  /// The number of strips above, for the GPU's own use.
  std::uint16_t strip;
};

/// Writes the pair's CIGAR, given its finish and the rows `stride`, `2 * stride`, ... without their column 0.
void trace_from_rows(Job& job, Pair pair, Finish finish, std::span<const RowCell> rows, int stride, Scratch& scratch);

}  // namespace biokern::align::cpu
