// The GPU solver: moves a graph into padded planes, and reads the cut back.
#include "core/cuda/buffer.hpp"
#include "core/cuda/warp.cuh"
#include "maxflow/backends.hpp"
#include "maxflow/cuda/field.hpp"

namespace biokern::maxflow {
namespace {

/// Launches after which only exact heights are trusted.
constexpr int kBoldLaunches = 64;

/// What loading found: the change in the terminals' sum, and the capacities out of range, or zeros.
struct Findings {
  unsigned long long terminal_change;
  int least_edge;
  int greatest_edge;
  int least_terminal;
  int greatest_terminal;
};

struct Outcome {
  unsigned long long flow;
  int finished;
};

__device__ Offset position(Index i, Shape shape) {
  const auto at = static_cast<unsigned>(i);
  const auto width = static_cast<unsigned>(shape.x);
  const auto rows = static_cast<unsigned>(shape.y);
  return {static_cast<int>(at % width), static_cast<int>(at / width % rows), static_cast<int>(at / width / rows)};
}

/// Stores the edges along `move` at their tails in `ahead`, and at their heads in `behind`; either may be null.
__global__ void load_edges(Field field, Shape shape, const int* edges, Offset move, int* ahead, int* behind,
                           Findings* findings) {
  const Index i = cuda::thread_index();
  if (i >= shape.size()) return;
  const Offset p = position(i, shape);
  const Offset q{p.x + move.x, p.y + move.y, p.z + move.z};
  if (q.x < 0 || q.x >= shape.x || q.y < 0 || q.y >= shape.y || q.z >= shape.z) return;
  const int capacity = edges[i];
  if (capacity < 0) atomicMin(&findings->least_edge, capacity);
  if (capacity > kMaxEdge) atomicMax(&findings->greatest_edge, capacity);
  if (ahead != nullptr) ahead[field.at(p)] = capacity;
  if (behind != nullptr) behind[field.at(q)] = capacity;
}

__global__ void check_terminals(const int* terminal, Index count, Findings* findings) {
  const Index i = cuda::thread_index();
  if (i >= count) return;
  if (terminal[i] < -kMaxTerminal) atomicMin(&findings->least_terminal, terminal[i]);
  if (terminal[i] > kMaxTerminal) atomicMax(&findings->greatest_terminal, terminal[i]);
}

/// Adds a value from each thread of the warp to `total`, which wraps round like a signed sum.
__device__ void add_up(long long value, unsigned long long* total) {
  value = cuda::warp_sum(value);
  if (threadIdx.x % cuda::kWarpSize == 0 && value != 0) atomicAdd(total, static_cast<unsigned long long>(value));
}

__global__ void replace_terminals(Field field, Shape shape, const int* next, int* old, Findings* findings) {
  if (findings->least_terminal != 0 || findings->greatest_terminal != 0) return;
  long long change = 0;
  for (Index i = cuda::thread_index(); i < shape.size(); i += Index{gridDim.x} * blockDim.x) {
    if (old[i] == next[i]) continue;
    int& excess = field.excess[field.at(position(i, shape))];
    excess = excess - old[i] + next[i];
    change += static_cast<long long>(next[i]) - old[i];
    old[i] = next[i];
  }
  add_up(change, &findings->terminal_change);
}

__global__ void read_cut(Field field, Shape shape, const int* terminal, std::uint8_t* object, Outcome* outcome) {
  long long flow = 0;
  for (Index i = cuda::thread_index(); i < shape.size(); i += Index{gridDim.x} * blockDim.x) {
    const int node = field.at(position(i, shape));
    object[i] = field.height[node] < kNoPath ? 1 : 0;
    flow += max(terminal[i], 0) - max(field.excess[node], 0);
  }
  add_up(flow, &outcome->flow);
}

__global__ void read_plane(Field field, Shape shape, const int* plane, int* dense) {
  const Index i = cuda::thread_index();
  if (i < shape.size()) dense[i] = plane[field.at(position(i, shape))];
}

class CudaEngine final : public Engine {
 public:
  CudaEngine(cuda::Gpu& gpu, const GraphView<Capacity>& graph)
      : context_(gpu.context()),
        shape_(graph.terminal.shape),
        neighbours_(graph.neighbours),
        memory_(graph.terminal.memory),
        terminal_(gpu, shape_.size()) {
    allocate_field(gpu);
    terminal_.fill_bytes(0);
    const cuda::Buffer<Findings> findings(gpu, 1);
    findings.fill_bytes(0);
    const auto load = [&](ImageView<const Capacity> plane, int k, int* ahead, int* behind) {
      const cuda::Resident<Capacity> edges(gpu, plane);
      cuda::launch(gpu, load_edges, cuda::grid_for(shape_.size()), field_, shape_, edges.data(), step(neighbours_, k),
                   ahead, behind, findings.data());
    };
    for (int k = 0; k < neighbours_ / 2; ++k) {
      int* behind = residual(opposite(neighbours_, k));
      load(graph.forward[k], k, residual(k), graph.backward.empty() ? behind : nullptr);
      if (!graph.backward.empty()) load(graph.backward[k], k, nullptr, behind);
    }
    load_terminals(gpu, graph.terminal, findings);
  }

  void set_terminal(ImageView<const Capacity> terminal) override {
    cuda::Gpu& gpu = gpu_of(context_);
    const cuda::Buffer<Findings> findings(gpu, 1);
    findings.fill_bytes(0);
    // New deficits find excess nearby far sooner than all the excess finds them.
    side_ = load_terminals(gpu, terminal, findings) < 0 ? -1 : 1;
  }

  Cut solve() override {
    cuda::Gpu& gpu = gpu_of(context_);
    const cuda::Buffer<Outcome> outcome(gpu, 1);
    const cuda::Buffer<std::uint8_t> object(gpu, shape_.size());
    for (int launches = 0;; ++launches) {
      context_.check_cancelled();
      outcome.fill_bytes(0);
      push_relabel(gpu, neighbours_, field_, {side_, launches >= kBoldLaunches}, &outcome.data()->finished);
      cuda::launch(gpu, read_cut, one_wave(gpu), field_, shape_, terminal_.data(), object.data(), outcome.data());
      const Outcome found = outcome.to_vector().front();
      if (found.finished != 0) {
        return {cuda::to_result(gpu, object.data(), shape_, memory_), static_cast<std::int64_t>(found.flow)};
      }
    }
  }

  [[nodiscard]] std::vector<Image<Capacity>> residuals() const override {
    cuda::Gpu& gpu = gpu_of(context_);
    const cuda::Buffer<Capacity> dense(gpu, shape_.size());
    std::vector<Image<Capacity>> planes(neighbours_ / 2);
    for (int k = 0; k < neighbours_ / 2; ++k) {
      cuda::launch(gpu, read_plane, cuda::grid_for(shape_.size()), field_, shape_, residual(k), dense.data());
      planes[k] = cuda::to_result(gpu, dense.data(), shape_, Memory::host);
    }
    return planes;
  }

 private:
  [[nodiscard]] int* residual(int direction) const { return field_.residual + direction * field_.plane; }

  /// For reductions, which end in one atomic for each warp.
  [[nodiscard]] cuda::Grid one_wave(const cuda::Gpu& gpu) const {
    return cuda::grid_for(std::min<Index>(shape_.size(), 2048 * gpu.multiprocessors()));
  }

  void allocate_field(cuda::Gpu& gpu) {
    const Offset tile = tile_size(neighbours_);
    const auto count = [](Index size, int side) { return divide_up(static_cast<int>(size), side); };
    field_.tiles = {count(shape_.x, tile.x), count(shape_.y, tile.y), count(shape_.z, tile.z)};
    field_.row = field_.tiles.x * tile.x;
    field_.slice = field_.row * field_.tiles.y * tile.y;
    const auto guard = round_up<Index>(field_.at({1, 1, is_volume(neighbours_) ? 1 : 0}), cuda::kWarpSize);
    field_.plane = Index{field_.slice} * field_.tiles.z * tile.z + guard;
    storage_ = cuda::Buffer<int>(gpu, guard + (3 + neighbours_) * field_.plane);
    storage_.fill_bytes(0);
    field_.excess = storage_.data() + guard;
    field_.height = field_.excess + field_.plane;
    field_.open = reinterpret_cast<unsigned*>(field_.height + field_.plane);
    field_.residual = field_.height + 2 * field_.plane;
  }

  /// Returns the change in their sum. Also throws for the edges that earlier kernels found out of range.
  std::int64_t load_terminals(cuda::Gpu& gpu, ImageView<const Capacity> terminal,
                              const cuda::Buffer<Findings>& findings) {
    const cuda::Resident<Capacity> next(gpu, terminal);
    cuda::launch(gpu, check_terminals, cuda::grid_for(shape_.size()), next.data(), shape_.size(), findings.data());
    cuda::launch(gpu, replace_terminals, one_wave(gpu), field_, shape_, next.data(), terminal_.data(), findings.data());
    const Findings found = findings.to_vector().front();
    require_terminals(found.least_terminal, found.greatest_terminal);
    require_edges(found.least_edge, found.greatest_edge);
    return static_cast<std::int64_t>(found.terminal_change);
  }

  Context& context_;
  Shape shape_;
  int neighbours_;
  Memory memory_;
  cuda::Buffer<Capacity> terminal_;
  cuda::Buffer<int> storage_;
  Field field_{};
  int side_ = 1;
};

}  // namespace

std::unique_ptr<Engine> gpu::make_engine(cuda::Gpu& gpu, const GraphView<Capacity>& graph) {
  return std::make_unique<CudaEngine>(gpu, graph);
}

}  // namespace biokern::maxflow
