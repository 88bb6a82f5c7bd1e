// Many pairs: each group of threads fills its pairs strip by strip, and then one thread walks each back.
#include "align/cuda/strip.cuh"

namespace biokern::align::gpu {
namespace {

/// Passes a group's lower edge to its next strip. All its threads load the same edge, one column ahead.
struct GroupLink {
  /// The groups of a warp are interleaved, `stride` apart.
  const Edge* next;
  Edge* free;
  int stride;
  Edge ahead = *next;

  __device__ Edge receive(int /*t*/) {
    const Edge edge = ahead;
    next += stride;
    ahead = *next;
    return edge;
  }
  __device__ void send(int /*j*/, Edge edge) {
    *free = edge;
    free += stride;
  }
};

template <class Cell, bool kAffine, bool kCompares, bool kTrace>
__global__ __launch_bounds__(kWarpsPerBlock* kWarpSize,
                             kBlocksPerMultiprocessor) void fill(const __grid_constant__ Shifted scoring,
                                                                 const __grid_constant__ Batch batch) {
  if constexpr (!kCompares) ScoreTable::load(scoring);
  const int thread = static_cast<int>(threadIdx.x % kWarpSize);
  Edge* const edges = static_cast<Edge*>(batch.edges) + cuda::thread_index() / kWarpSize * batch.edge_stride;
  for (unsigned number = take_ticket(batch.problem.counter); number < batch.ticket_count;
       number = take_ticket(batch.problem.counter)) {
    const Ticket ticket = batch.tickets[number];
    const int group_size = 1 << ticket.group_shift;
    const int group = thread >> ticket.group_shift;
    Operand pairs[Cell::kPairs];
#pragma unroll
    for (int p = 0; p < Cell::kPairs; ++p) {
      const int place = group * Cell::kPairs + p;
      pairs[p] = place < ticket.count ? Operand::of(batch.problem, ticket.first + place) : Operand::idle(batch.problem);
    }
    const int groups = kWarpSize >> ticket.group_shift;
    for (int k = thread; k < ticket.edges(); k += kWarpSize) edges[k] = top_edge<Cell>(scoring, k / groups);
    const int strips = ticket.strips();
    for (int strip = 0; strip < strips; ++strip) {
      __syncwarp();
      const GroupLink link{edges + group, edges + group, groups};
      auto* const directions = static_cast<Share<kAffine>*>(batch.directions);
      Strip<Cell, kAffine, kCompares, kTrace>(scoring, pairs, strip * kRowsPerThread * group_size, group_size)
          .slide(
              ticket.columns, link,
              kTrace ? directions + ticket.directions + Index{strip} * ticket.steps() * kWarpSize + thread : nullptr);
    }
    __syncwarp();
  }
}

constexpr int kMostGroups = kWarpSize >> kLeastGroupShift;

template <bool kAffine>
__global__ void walk_back(const __grid_constant__ Batch batch, Run* scratch, const std::uint32_t* scratch_ends,
                          Run* runs, unsigned* run_count, RunRange* ranges) {
  const Index number = cuda::thread_index() / kMostGroups;
  const int group = static_cast<int>(threadIdx.x % kMostGroups);
  if (number >= batch.ticket_count) return;
  const Ticket ticket = batch.tickets[number];
  if (group >= ticket.count) return;
  const Operand pair = Operand::of(batch.problem, ticket.first + group);
  const auto* const directions =
      static_cast<const Share<kAffine>*>(batch.directions) + ticket.directions + (group << ticket.group_shift);
  const auto cell = [&](unsigned i, int j) {
    const unsigned lane = i / kRowsPerThread & ((1U << ticket.group_shift) - 1);
    const Index strip = i / kRowsPerThread >> ticket.group_shift;
    const auto bits =
        directions[(strip * ticket.steps() + j + lane) * kWarpSize + lane] >> (kRowsPerThread - 1 - i % kRowsPerThread);
    return [bits](Direction which) -> bool {
      return static_cast<unsigned long long>(bits) >> (which * kRowsPerThread) & 1;
    };
  };
  Run* const end = scratch + scratch_ends[ticket.first + group];
  Walk walk(end, pair.rows, pair.columns, pair.finish->row(pair.rows), pair.finish->column(pair.columns));
  walk.follow<kAffine>(pair.query, pair.target, 0, cell);
  const Run* const first = walk.close();
  const auto count = static_cast<unsigned>(end - first);
  const unsigned place = atomicAdd(run_count, count);
  for (unsigned k = 0; k < count; ++k) runs[place + k] = first[k];
  ranges[ticket.first + group] = {place, count};
}

}  // namespace

void fill_batch(cuda::Gpu& gpu, const Shifted& scoring, const Batch& batch, bool packed) {
  const auto kernel = kernel_for(scoring, [&](auto affine, auto compares) {
    constexpr bool kAffine = decltype(affine)::value;
    constexpr bool kCompares = decltype(compares)::value;
    if (packed) return fill<Packed, kAffine, kCompares, false>;
    return batch.directions ? fill<Wide, kAffine, kCompares, true> : fill<Wide, kAffine, kCompares, false>;
  });
  cuda::launch(gpu, kernel, {batch_blocks(gpu, batch.ticket_count), kWarpsPerBlock * kWarpSize, table_bytes(scoring)},
               scoring, batch);
}

void trace_batch(cuda::Gpu& gpu, const Shifted& scoring, const Batch& batch, Run* scratch,
                 const std::uint32_t* scratch_ends, Run* runs, unsigned* run_count, RunRange* ranges) {
  cuda::launch(gpu, scoring.is_affine() ? walk_back<true> : walk_back<false>,
               cuda::grid_for(Index{batch.ticket_count} * kMostGroups, 64), batch, scratch, scratch_ends, runs,
               run_count, ranges);
}

}  // namespace biokern::align::gpu
