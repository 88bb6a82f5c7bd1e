// Long pairs: every strip has its own warp, which follows the one above at a short distance.
#include <cuda/atomic>

#include "align/cuda/strip.cuh"

namespace biokern::align::gpu {
namespace {

using cpu::RowCell;

/// Strips overwrite one row in turn. A cell names the strip it is meant for and is written whole, so no fence is
/// needed.
struct PipelineLink {
  const Shifted& scoring;
  RowCell* edge;
  /// Null unless this strip's lower edge is kept.
  RowCell* kept;
  int columns;
  int strip;
  /// Each thread holds one of the next 32 columns.
  Edge held{};

  __device__ static auto atomic(RowCell& cell) {
    return ::cuda::atomic_ref<RowCell, ::cuda::thread_scope_device>(cell);
  }

  __device__ Edge receive(int t) {
    if (t % kWarpSize == 0) {
      const int j = t + static_cast<int>(threadIdx.x % kWarpSize);
      RowCell cell{0, 0, static_cast<std::uint16_t>(strip)};
      do {
        if (strip > 0 && j < columns) cell = atomic(edge[j]).load(::cuda::memory_order_relaxed);
      } while (__any_sync(kWholeWarp, cell.strip != static_cast<std::uint16_t>(strip)));
      held = {static_cast<unsigned>(cell.value), static_cast<unsigned>(cell.value - cell.gap_lag)};
      if (strip == 0) held = top_edge<Wide>(scoring, j);
    }
    return {__shfl_sync(kWholeWarp, held.value, t % kWarpSize), __shfl_sync(kWholeWarp, held.gap, t % kWarpSize)};
  }

  __device__ void send(int j, Edge below) const {
    const RowCell cell{static_cast<int>(below.value), static_cast<std::uint16_t>(below.value - below.gap),
                       static_cast<std::uint16_t>(strip + 1)};
    atomic(edge[j]).store(cell, ::cuda::memory_order_relaxed);
    if (kept) kept[j] = cell;
  }
};

/// Strips are handed out in order, so the one that a warp waits for is always running.
template <class Scores, Recurrence kRecurrence>
__global__ __launch_bounds__(kWarpsPerBlock* kWarpSize) void fill(const __grid_constant__ Scoring scoring,
                                                                  const __grid_constant__ Problem problem,
                                                                  const Pipeline* pipelines, int count,
                                                                  unsigned strips) {
  Scores::prepare(scoring);
  const unsigned number = take_ticket(problem.counter);
  if (number >= strips) return;
  int index = 0;
  for (int end = count; end - index > 1;) {
    const int middle = (index + end) / 2;
    (pipelines[middle].first_strip <= number ? index : end) = middle;
  }
  const Pipeline pipeline = pipelines[index];
  const Operand pairs[] = {Operand::of(problem, index)};
  const int strip = static_cast<int>(number - pipeline.first_strip);
  const int columns = pairs[0].columns;
  const bool is_kept =
      pipeline.stride > 0 && (strip + 1) % pipeline.stride == 0 && (strip + 1) * kWarpRows < pairs[0].rows;
  const PipelineLink link{scoring, pipeline.edge,
                          is_kept ? pipeline.kept + Index{strip / pipeline.stride} * columns : nullptr, columns, strip};
  Strip<Scores, kRecurrence, false>(scoring, pairs, strip * kWarpRows, kWarpSize).slide(columns, link, nullptr);
}

}  // namespace

void fill_pipelines(cuda::Gpu& gpu, const Shifted& scoring, const Problem& problem, const Pipeline* pipelines,
                    int count, unsigned strips) {
  const auto kernel = kernel_for(scoring, [](auto scores, auto recurrence) {
    return fill<typename decltype(scores)::type, decltype(recurrence)::value>;
  });
  cuda::launch(gpu, kernel,
               {divide_up<unsigned>(strips, kWarpsPerBlock), kWarpsPerBlock * kWarpSize, table_bytes(scoring)},
               Scoring::of<Wide>(scoring), problem, pipelines, count, strips);
}

}  // namespace biokern::align::gpu
