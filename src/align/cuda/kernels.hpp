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
inline constexpr int kWarpsPerBlock = 4;
inline constexpr int kBlocksPerMultiprocessor = 4;
/// The smallest group is 1 << this many threads.
inline constexpr int kLeastGroupShift = 2;
inline constexpr int kMostGroups = 32 >> kLeastGroupShift;
/// How many steps early an edge may be loaded.
inline constexpr int kMostAhead = 4;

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
  /// Of a local alignment, where the earlier of equals wins.
  BIOKERN_HOST_DEVICE static FinishKey local(int score, int end) { return in_last_row(score, INT32_MAX - end); }

  [[nodiscard]] BIOKERN_HOST_DEVICE int value() const { return static_cast<int>((bits >> 32) ^ kSign); }
  [[nodiscard]] BIOKERN_HOST_DEVICE int row(int rows) const { return (bits & kSign) != 0 ? place() : rows; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int column(int columns) const { return (bits & kSign) != 0 ? columns : place(); }
  [[nodiscard]] BIOKERN_HOST_DEVICE int local_end() const { return INT32_MAX - place(); }

 private:
  static constexpr unsigned kSign = 1U << 31;
  [[nodiscard]] BIOKERN_HOST_DEVICE int place() const { return static_cast<int>(bits & (kSign - 1)); }
};

inline void set_finish(Job& job, Pair pair, FinishKey key) {
  job.scheme.local ? job.set_local_score(pair, key.value(), key.local_end()) : job.set_shifted_score(pair, key.value());
}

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
  /// Only for a single pair.
  Band band;

  [[nodiscard]] BIOKERN_HOST_DEVICE int height() const { return kRowsPerThread << group_shift; }
  /// A strip fills the columns from `left`, a multiple of 4, up to `right`.
  [[nodiscard]] BIOKERN_HOST_DEVICE int left(int strip) const { return std::max(strip * height() + band.low, 0) & ~3; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int right(int strip) const {
    return std::min((strip + 1) * height() + band.high, columns);
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE int strips() const { return divide_up(rows, height()); }
  /// The most of any strip.
  [[nodiscard]] BIOKERN_HOST_DEVICE int steps() const {
    return std::min(columns, height() + band.width() + 3) + (1 << group_shift) - 1;
  }
  /// For each group: one for each column, and those that the last steps read ahead.
  [[nodiscard]] BIOKERN_HOST_DEVICE int edges(bool packed) const {
    return (columns + (1 << group_shift) + kMostAhead) * (packed ? kMostGroups : 32 >> group_shift);
  }
};

/// In a grid, a ticket names neighbours among `targets`, and is filled once for each of `queries`. The finishes are
/// then indexed as a Result's scores.
struct Crossing {
  const std::uint32_t* queries = nullptr;
  const std::uint32_t* targets = nullptr;
  unsigned query_count = 0;
  unsigned target_count = 0;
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
  Crossing crossing;
};

[[nodiscard]] inline int resident_warps(const cuda::Gpu& gpu) {
  return gpu.multiprocessors() * kBlocksPerMultiprocessor * kWarpsPerBlock;
}

[[nodiscard]] inline unsigned batch_blocks(const cuda::Gpu& gpu, unsigned tickets) {
  return std::min<unsigned>(divide_up<unsigned>(tickets, kWarpsPerBlock),
                            gpu.multiprocessors() * kBlocksPerMultiprocessor);
}

/// Keeps packed 16-bit values above zero.
[[nodiscard]] BIOKERN_HOST_DEVICE int packed_bias(const Shifted& scoring) {
  return 4 * (scoring.open + scoring.extend) + 1;
}
/// The largest of them, with the bias.
inline constexpr int kMostPacked = INT16_MAX;

/// Whether twice any score fits a byte.
[[nodiscard]] inline bool fits_profiles(const Shifted& scoring) {
  for (int a = 0; a < scoring.letters; ++a) {
    for (int b = 0; b < scoring.letters; ++b) {
      if (2 * std::abs(scoring.local ? scoring.unshifted(a, b) : scoring.s[a][b]) > INT8_MAX) return false;
    }
  }
  return true;
}
/// The shared memory of a block that uses those: a table of scores, then each thread's profiles of its queries.
inline constexpr int kProfileTableBytes = (kCodes + 1) * 32;
inline constexpr unsigned kProfileLetterBytes = kWarpsPerBlock * 32 * kRowsPerThread;
[[nodiscard]] inline std::size_t profile_bytes(const Shifted& scoring, int queries) {
  return kProfileTableBytes + std::size_t{kProfileLetterBytes} * scoring.letters * queries;
}

/// With `packed`, each group fills two pairs at once in 16-bit halves, and records no directions.
void fill_batch(cuda::Gpu& gpu, const Shifted& scoring, const Batch& batch, bool packed);

/// Where a pair's CIGAR lies among the runs.
struct RunRange {
  std::uint32_t first;
  std::uint32_t count;
};

/// One thread's share of the Directions of one step: 16 bits for each kind, with the top row in the highest.
template <bool kAffine>
using Share = std::conditional_t<kAffine, unsigned long long, unsigned>;

/// Writes the CIGAR of the ticket's pair number `group` before `end`, and returns its first run.
template <bool kAffine>
BIOKERN_HOST_DEVICE Run* walk_back(const Ticket& ticket, int group, const void* directions, const Code* query,
                                   const Code* target, int rows, int columns, FinishKey finish, Run* end) {
  const auto* const shares =
      static_cast<const Share<kAffine>*>(directions) + ticket.directions + (group << ticket.group_shift);
  const auto cell = [&](unsigned i, int j) {
    const unsigned lane = i / kRowsPerThread & ((1U << ticket.group_shift) - 1);
    const auto strip = static_cast<int>(i / kRowsPerThread >> ticket.group_shift);
    const Index step = Index{strip} * ticket.steps() + j - ticket.left(strip) + lane;
    const auto bits = shares[step * 32 + lane] >> (kRowsPerThread - 1 - i % kRowsPerThread);
    return [bits](Direction which) -> bool {
      return static_cast<unsigned long long>(bits) >> (which * kRowsPerThread) & 1;
    };
  };
  Walk walk(end, rows, columns, finish.row(rows), finish.column(columns));
  walk.follow<kAffine>(query, target, 0, cell);
  return walk.close();
}

/// Walks every pair of a filled batch. `scratch` has room for `scratch_ends`; these and `ranges` start at `first_pair`.
void trace_batch(cuda::Gpu& gpu, const Shifted& scoring, const Batch& batch, Index first_pair, Run* scratch,
                 const std::uint32_t* scratch_ends, Run* runs, unsigned* run_count, RunRange* ranges);

/// `bytes` counts the codes, and is a multiple of 16.
void unpack(cuda::Gpu& gpu, const Code* packed, Code* codes, Index bytes);

/// Which pairs of a filled grid to list: those that reach both `least` and their query's `keep`-th best score.
struct Choice {
  unsigned queries;
  unsigned targets;
  unsigned keep;
  int least;
  /// What each letter adds to a finish beyond its score.
  int extend;
};

struct Leader {
  std::uint32_t index;
  int score;
};

/// Counts them in the problem's counter.
void choose_leaders(cuda::Gpu& gpu, const Problem& problem, const Choice& choice, Leader* leaders);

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
