// Path costs along the four directions of the grid: a block walks one path, its threads sharing the labels.
#include "core/cuda/launch.cuh"
#include "strain/cuda/kernels.hpp"

namespace biokern::strain::gpu {
namespace {

constexpr int kDirections = 4;
constexpr int kMostWarps = 32;

/// Two rows of up to this many labels fit in shared memory.
constexpr int kMostShared = 8192;

/// `paths` holds all costs of one direction after another.
template <bool kIsShared>
__global__ void __launch_bounds__(kMostWarps* cuda::kWarpSize) walk(Costs costs, Cost* paths) {
  __shared__ std::array<std::array<Cost, kIsShared ? kMostShared : 1>, 2> rows;
  // Steps alternate between two rows, so one barrier a step is enough.
  __shared__ std::array<std::array<int, kMostWarps>, 2> lowest;
  const Nodes& nodes = costs.nodes;
  const auto path = static_cast<int>(blockIdx.x);
  const bool is_row = path < nodes.count.z;
  const bool backwards = blockIdx.y == 1;
  const int length = is_row ? nodes.count.x : nodes.count.z;
  const int labels = costs.labels();
  const Index forwards = Index{is_row ? 1 : nodes.count.x} * labels;
  const Index move = backwards ? -forwards : forwards;
  Index at =
      (is_row ? nodes.index(path, 0) : path - nodes.count.z) * labels + (backwards ? (length - 1) * forwards : 0);
  paths += ((is_row ? 0 : 2) + blockIdx.y) * nodes.size() * labels;

  const unsigned lane = threadIdx.x % cuda::kWarpSize;
  int least = 0;
  const auto first = static_cast<int>(threadIdx.x);
  const Cost* own = costs.data + min(first, labels - 1);
  int ahead = own[at];
  for (int step = 0; step < length; ++step, at += move) {
    // The next node's cost is on its way while this one is worked out.
    const int first_cost = ahead;
    if (step + 1 < length) ahead = own[at + move];
    const Cost* before = kIsShared ? rows[1 - step % 2].data() : paths + at - move;
    int own_least = kBarred;
    for (int label = first; label < labels; label += static_cast<int>(blockDim.x)) {
      const int cost =
          (label == first ? first_cost : costs.data[at + label]) + (step > 0 ? costs.arrival(before, least, label) : 0);
      paths[at + label] = static_cast<Cost>(cost);
      if constexpr (kIsShared) rows[step % 2][label] = static_cast<Cost>(cost);
      own_least = min(own_least, cost);
    }
    own_least = __reduce_min_sync(cuda::kWholeWarp, own_least);
    if (lane == 0) lowest[step % 2][threadIdx.x / cuda::kWarpSize] = own_least;
    __syncthreads();
    least = __reduce_min_sync(cuda::kWholeWarp, lowest[step % 2][lane < blockDim.x / cuda::kWarpSize ? lane : 0]);
  }
}

/// A warp a node.
__global__ void choose(Costs costs, const Cost* paths, int* labels) {
  const Index node = cuda::thread_index() / cuda::kWarpSize;
  if (node >= costs.nodes.size()) return;
  const int count = costs.labels();
  int lowest = INT_MAX;
  int best = INT_MAX;
  for (auto label = static_cast<int>(threadIdx.x % cuda::kWarpSize); label < count; label += cuda::kWarpSize) {
    int total = 0;
    for (int k = 0; k < kDirections; ++k) total += paths[(k * costs.nodes.size() + node) * count + label];
    if (total >= lowest) continue;
    lowest = total;
    best = label;
  }
  const int least = __reduce_min_sync(cuda::kWholeWarp, lowest);
  best = __reduce_min_sync(cuda::kWholeWarp, lowest == least ? best : INT_MAX);
  if (threadIdx.x % cuda::kWarpSize == 0) labels[node] = best;
}

}  // namespace

void regularise(cuda::Gpu& gpu, const Costs& costs, int* labels, cuda::Buffer<Cost>& scratch) {
  const Nodes& nodes = costs.nodes;
  Cost* paths = reserve(gpu, scratch, kDirections * nodes.size() * costs.labels());
  const int threads = std::min(round_up(costs.labels(), cuda::kWarpSize), 1024);
  const dim3 blocks(static_cast<unsigned>(nodes.count.z + nodes.count.x), 2);
  cuda::launch(gpu, costs.labels() <= kMostShared ? walk<true> : walk<false>, {blocks, static_cast<unsigned>(threads)},
               costs, paths);
  cuda::launch(gpu, choose, cuda::grid_for(nodes.size() * cuda::kWarpSize), costs, paths, labels);
}

}  // namespace biokern::strain::gpu
