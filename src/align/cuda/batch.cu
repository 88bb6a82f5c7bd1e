// Many pairs: each group of threads fills its pairs strip by strip, and then one thread walks each back.
#include "align/cuda/strip.cuh"

namespace biokern::align::gpu {
namespace {

/// Passes a group's lower edge to its next strip. All its threads load the same edge, `kAhead` columns early.
template <int kStride, bool kAffine, int kAhead>
struct GroupLink {
  Edge* edges;
  Edge ahead[kAhead];

  __device__ explicit GroupLink(Edge* first) : edges(first) {
#pragma unroll
    for (int k = 0; k < kAhead; ++k) ahead[k] = edges[k * kStride];
  }
  __device__ Edge receive(int t) {
    const Edge edge = ahead[0];
#pragma unroll
    for (int k = 1; k < kAhead; ++k) ahead[k - 1] = ahead[k];
    ahead[kAhead - 1] = edges[(Index{t} + kAhead) * kStride];
    return edge;
  }
  __device__ void send(int j, Edge edge) const {
    if constexpr (kAffine) {
      edges[Index{j} * kStride] = edge;
    } else {
      edges[Index{j} * kStride].value = edge.value;
    }
  }
};

template <class Scores, Recurrence kRecurrence, bool kTrace>
__global__ __launch_bounds__(kWarpsPerBlock* kWarpSize,
                             kBlocksPerMultiprocessor) void fill(const __grid_constant__ Scoring scoring,
                                                                 const __grid_constant__ Batch batch) {
  using Window = Strip<Scores, kRecurrence, kTrace>;
  constexpr int kPairs = Window::kPairs;
  Scores::prepare(scoring);
  const Problem& problem = batch.problem;
  const Crossing& grid = batch.crossing;
  const bool is_grid = kPairs == 2 && grid.queries != nullptr;
  const int thread = static_cast<int>(threadIdx.x % kWarpSize);
  Edge* const edges = static_cast<Edge*>(batch.edges) + cuda::thread_index() / kWarpSize * batch.edge_stride;
  for (unsigned number = take_ticket(problem.counter); number < batch.ticket_count;
       number = take_ticket(problem.counter)) {
    Ticket ticket = batch.tickets[is_grid ? number / grid.query_count : number];
    const unsigned query = is_grid ? grid.queries[number % grid.query_count] : 0;
    if (is_grid) ticket.rows = problem.queries.lengths[query];
    const int group_size = 1 << ticket.group_shift;
    const int group = thread >> ticket.group_shift;
    Operand pairs[kPairs];
#pragma unroll
    for (int p = 0; p < kPairs; ++p) {
      const int place = group * kPairs + p;
      if (place >= ticket.count) {
        pairs[p] = Operand::idle(problem);
      } else if (is_grid) {
        const unsigned target = grid.targets[ticket.first + place];
        pairs[p] = Operand::of(problem, {query * grid.target_count + target, query, target});
      } else {
        pairs[p] = Operand::of(problem, ticket.first + place);
      }
    }
    // A constant stride spares the fastest kernels their address arithmetic.
    constexpr int kStride = kPairs == 2 ? kMostGroups : 1;
    // They finish a step sooner than an edge comes from memory.
    constexpr int kAhead = kPairs == 2 && kRecurrence != Recurrence::affine ? kMostAhead : 1;
    Edge* const own = edges + group * (kPairs == 2 ? 1 : ticket.columns + group_size + kMostAhead);
    for (int j = thread & (group_size - 1); j < ticket.columns + group_size; j += group_size)
      own[j * kStride] = top_edge<typename Scores::Cell>(scoring, j);
    const int strips = ticket.strips();
    for (int strip = 0; strip < strips; ++strip) {
      __syncwarp();
      int columns = ticket.columns;
      Edge* first = own;
      unsigned corner = 0;
      if constexpr (kPairs == 1 && !Window::kLocal) {
        const int left = ticket.left(strip);
        const int right = ticket.right(strip);
        for (int j = ticket.right(strip - 1) + thread; strip > 0 && j < right; j += kWarpSize)
          edges[j] = {kOutside, kOutside};
        __syncwarp();
        corner = left > 0 ? edges[left - 1].value : 0;
        first += left;
        columns = right - left;
        pairs[0].target += left - pairs[0].skipped;
        pairs[0].columns -= left - pairs[0].skipped;
        pairs[0].skipped = left;
      }
      auto* const directions = static_cast<Share<Window::kAffine>*>(batch.directions);
      Window(scoring, pairs, strip * ticket.height(), group_size, is_grid, corner)
          .slide(
              columns, GroupLink<kStride, Window::kAffine, kAhead>(first),
              kTrace ? directions + ticket.directions + Index{strip} * ticket.steps() * kWarpSize + thread : nullptr);
    }
    __syncwarp();
  }
}

template <bool kAffine>
__global__ void walk_all(const __grid_constant__ Batch batch, Index first_pair, Run* scratch,
                         const std::uint32_t* scratch_ends, Run* runs, unsigned* run_count, RunRange* ranges) {
  const Index number = cuda::thread_index() / kMostGroups;
  const int group = static_cast<int>(threadIdx.x % kMostGroups);
  if (number >= batch.ticket_count) return;
  const Ticket ticket = batch.tickets[number];
  if (group >= ticket.count) return;
  const Operand pair = Operand::of(batch.problem, ticket.first + group);
  Run* const end = scratch + scratch_ends[ticket.first + group - first_pair];
  const Run* const first = walk_back<kAffine>(ticket, group, batch.directions, pair.query, pair.target, pair.rows,
                                              pair.columns, *pair.finish, end);
  const auto count = static_cast<unsigned>(end - first);
  const unsigned place = atomicAdd(run_count, count);
  for (unsigned k = 0; k < count; ++k) runs[place + k] = first[k];
  ranges[ticket.first + group - first_pair] = {place, count};
}

}  // namespace

void fill_batch(cuda::Gpu& gpu, const Shifted& scoring, const Batch& batch, bool packed) {
  const auto wide = kernel_for(scoring, [&](auto scores, auto recurrence) {
    using Scores = typename decltype(scores)::type;
    constexpr Recurrence kRecurrence = decltype(recurrence)::value;
    return batch.directions ? fill<Scores, kRecurrence, kRecurrence != Recurrence::local>
                            : fill<Scores, kRecurrence, false>;
  });
  const auto narrow = scoring.local && scoring.extend == 1 ? fill<Profiled<Packed>, Recurrence::local_by_one, false>
                      : scoring.local                      ? fill<Profiled<Packed>, Recurrence::local, false>
                      : scoring.is_affine()                ? fill<Profiled<Packed>, Recurrence::affine, false>
                                                           : fill<Profiled<Packed>, Recurrence::linear, false>;
  const std::size_t bytes = packed ? profile_bytes(scoring, batch.crossing.queries ? 1 : 2) : table_bytes(scoring);
  cuda::launch(gpu, packed ? narrow : wide, {batch_blocks(gpu, batch.ticket_count), kWarpsPerBlock * kWarpSize, bytes},
               packed ? Scoring::of<Packed>(scoring) : Scoring::of<Wide>(scoring), batch);
}

void trace_batch(cuda::Gpu& gpu, const Shifted& scoring, const Batch& batch, Index first_pair, Run* scratch,
                 const std::uint32_t* scratch_ends, Run* runs, unsigned* run_count, RunRange* ranges) {
  cuda::launch(gpu, scoring.is_affine() ? walk_all<true> : walk_all<false>,
               cuda::grid_for(Index{batch.ticket_count} * kMostGroups, 64), batch, first_pair, scratch, scratch_ends,
               runs, run_count, ranges);
}

}  // namespace biokern::align::gpu
