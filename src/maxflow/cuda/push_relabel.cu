// Tiled push-relabel as one resident kernel, which never waits for the host.
//
// A round measures exact heights, settles the nodes without a path, and discharges the tiles that hold excess. Between
// measurements a tile sees stale heights around it; that can send flow the wrong way but keeps it feasible, and only
// exact heights end the search.
#include "core/cuda/buffer.hpp"
#include "maxflow/cuda/tile.cuh"

namespace biokern::maxflow {
namespace {

constexpr int kRoundsPerLaunch = 256;
/// Flow moves for as long as the measurement took, and for at least this many cycles: enough to cross a slice. The
/// clock decides only which maximum flow is found, and all of them give the same cut.
constexpr long long kLeastDischarge = 300'000;

enum class State : unsigned { measured, unmeasured, settled };

/// Zeroed memory for one launch.
struct Scratch {
  unsigned* agenda;
  /// One for each tile.
  State* states;
  /// The last round, from 1, in which flow could move.
  unsigned* moved;
};

template <int N>
__global__ void __launch_bounds__(Tile<N>::kThreads, N == 26 ? 1 : 4)
    push_relabel_kernel(const __grid_constant__ Field field, Scratch scratch, Plan plan, int* finished) {
  __shared__ typename Tile<N>::Shared shared;
  Agenda agenda(scratch.agenda, field.tile_count(), shared.slot);
  const auto tile = [&](int index) { return Tile<N>(field, agenda, shared, index); };
  const auto each_own = [&](auto visit) {
    for (int i = blockIdx.x; i < field.tile_count(); i += gridDim.x) visit(tile(i), scratch.states[i]);
  };
  bool optimal = false;
  for (unsigned round = 1; round <= kRoundsPerLaunch || optimal; ++round) {
    // A last measurement, from the excess over all nodes, finds the object.
    const bool revive = round == 1 || optimal;
    const long long start = clock64();
    each_own([&](const Tile<N>& own, State& state) {
      if (!revive && state == State::settled) return;
      const bool unmeasured = own.reset(optimal ? -1 : plan.side, revive);
      if (threadIdx.x == 0) state = unmeasured ? State::unmeasured : State::measured;
    });
    agenda.meet();
    each_own([&](const Tile<N>& own, State state) {
      if (state == State::unmeasured) own.relax();
    });
    for (int i = agenda.next(); i != Agenda::kNone; i = agenda.next()) tile(i).relax();
    if (optimal) break;

    const long long measured = clock64();
    const long long deadline = measured + max(measured - start, kLeastDischarge);
    each_own([&](const Tile<N>& own, State& state) {
      if (state == State::settled) return;
      const auto [settled, active] = own.survey(plan.side);
      if (threadIdx.x == 0 && settled) state = State::settled;
      if (threadIdx.x == 0 && active) atomicMax(scratch.moved, round);
      if (active) own.discharge(plan);
    });
    for (int i = agenda.next(); i != Agenda::kNone; i = agenda.next()) {
      if (__syncthreads_or(clock64() > deadline) != 0) {
        agenda.report(Agenda::kNone);
      } else {
        tile(i).discharge(plan);
      }
    }
    optimal = __ldcg(scratch.moved) != round;
    if (optimal && plan.side < 0) break;  // Its heights already show what the excess reaches.
  }
  if (optimal && blockIdx.x == 0 && threadIdx.x == 0) *finished = 1;
}

}  // namespace

void push_relabel(cuda::Gpu& gpu, int neighbours, const Field& field, Plan plan, int* finished) {
  with_neighbours(neighbours, [&](auto n) {
    const auto kernel = push_relabel_kernel<n.value>;
    const int threads = Tile<n.value>::kThreads;
    const int tiles = field.tile_count();
    int resident = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0));
    const int blocks = std::min(tiles, resident * gpu.multiprocessors());
    const Index words = Agenda::words(tiles, blocks);
    const cuda::Buffer<unsigned> memory(gpu, words + tiles + 1);
    memory.fill_bytes(0);
    Scratch scratch{memory.data(), reinterpret_cast<State*>(memory.data() + words), memory.data() + words + tiles};
    Field copy = field;
    std::array<void*, 4> arguments{&copy, &scratch, &plan, static_cast<void*>(&finished)};
    // Only a cooperative launch promises that all blocks are resident.
    cuda::check(cudaLaunchCooperativeKernel(kernel, blocks, threads, arguments.data(), 0, gpu.stream()));
  });
}

}  // namespace biokern::maxflow
