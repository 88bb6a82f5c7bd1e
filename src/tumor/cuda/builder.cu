// The graph, built where it will be solved: only the pixels, the hints and small tables cross the bus.
#include "core/cuda/buffer.hpp"
#include "core/cuda/warp.cuh"
#include "maxflow/neighbours.hpp"
#include "tumor/backends.hpp"

namespace biokern::tumor {
namespace {

using maxflow::Offset;

struct Place {
  Index x;
  Index y;
  Index z;
};

/// Boxes hold fewer than 2^31 voxels.
__device__ Place place_of(Index i, Shape shape) {
  const auto at = static_cast<unsigned>(i);
  const auto width = static_cast<unsigned>(shape.x);
  const auto rows = static_cast<unsigned>(shape.y);
  return {at % width, at / width % rows, at / width / rows};
}

/// Unsigned integers in the order of the floats, for atomic maxima, and back.
BIOKERN_HOST_DEVICE unsigned ordered(unsigned bits) { return bits >> 31 != 0 ? ~bits : bits | 1U << 31; }
BIOKERN_HOST_DEVICE float from_ordered(unsigned key) {
  const unsigned bits = key >> 31 != 0 ? key ^ 1U << 31 : ~key;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/// The census on the device: the counts, then the greatest intensity and the greatest negated one.
constexpr int kHighest = kSamples * kLevels;
constexpr int kLowest = kHighest + 1;

__global__ void blur(const float* image, Shape shape, int axis, const __grid_constant__ Taps taps, float* out) {
  const Index i = cuda::thread_index();
  if (i >= shape.size()) return;
  const Place p = place_of(i, shape);
  out[i] = axis == 0   ? blur_at(image + i, 1, p.x, shape.x, taps)
           : axis == 1 ? blur_at(image + i, shape.x, p.y, shape.y, taps)
                       : blur_at(image + i, shape.x * shape.y, p.z, shape.z, taps);
}

__global__ void find_range(const float* image, Index count, unsigned* census) {
  unsigned high = 0;
  unsigned low = 0;
  for (Index i = cuda::thread_index(); i < count; i += Index{gridDim.x} * blockDim.x) {
    high = max(high, ordered(__float_as_uint(image[i])));
    low = max(low, ordered(__float_as_uint(-image[i])));
  }
  high = __reduce_max_sync(cuda::kWholeWarp, high);
  low = __reduce_max_sync(cuda::kWholeWarp, low);
  if (threadIdx.x % cuda::kWarpSize != 0) return;
  atomicMax(&census[kHighest], high);
  atomicMax(&census[kLowest], low);
}

__global__ void count_levels(const float* image, const Hint* hints, Shape shape, Level* levels, unsigned* census) {
  const Index i = cuda::thread_index();
  int bin = -1;
  if (i < shape.size()) {
    const float low = -from_ordered(census[kLowest]);
    const Level level = levels[i] = level_of(image[i], low, level_scale(low, from_ordered(census[kHighest])));
    bin = static_cast<int>(sample_of(hints[i])) * kLevels + level;
  }
  // Air and other flat regions put whole warps in one bin.
  const unsigned same = __match_any_sync(cuda::kWholeWarp, bin);
  const bool leads = static_cast<int>(threadIdx.x % cuda::kWarpSize) == __ffs(static_cast<int>(same)) - 1;
  if (bin >= 0 && leads) atomicAdd(&census[bin], __popc(same));
}

/// 0 where the edge would leave the box.
__device__ int contrast_at(const Level* levels, Shape shape, Index i, Offset move, Window window) {
  const Place p = place_of(i, shape);
  const Place q{p.x + move.x, p.y + move.y, p.z + move.z};
  if (q.x < 0 || q.x >= shape.x || q.y < 0 || q.y >= shape.y || q.z >= shape.z) return 0;
  return window.contrast(levels[i], levels[(q.z * shape.y + q.y) * shape.x + q.x]);
}

__global__ void sum_roughness(const Level* levels, Shape shape, Window window, unsigned long long* sums) {
  for (int axis = 0; axis < 3; ++axis) {
    unsigned long long sum = 0;
    for (Index i = cuda::thread_index(); i < shape.size(); i += Index{gridDim.x} * blockDim.x) {
      const int contrast = contrast_at(levels, shape, i, maxflow::step(6, axis), window);
      sum += contrast * contrast;
    }
    sum = cuda::warp_sum(sum);
    if (threadIdx.x % cuda::kWarpSize == 0 && sum != 0) atomicAdd(&sums[axis], sum);
  }
}

__global__ void make_edges(const Level* levels, Shape shape, Offset move, Window window, const Capacity* table,
                           Capacity* out) {
  const Index i = cuda::thread_index();
  if (i < shape.size()) out[i] = table[contrast_at(levels, shape, i, move, window)];
}

__global__ void make_terminals(const Level* levels, const Hint* hints, Shape shape, RegionTerm term, Capacity* out) {
  const Index i = cuda::thread_index();
  if (i >= shape.size()) return;
  const Place p = place_of(i, shape);
  out[i] = terminal_of(levels[i], hints[i], p.x, p.y, p.z, term);
}

class CudaBuilder final : public Builder {
 public:
  explicit CudaBuilder(cuda::Gpu& gpu) : context_(gpu.context()) {}

  Census survey(ImageView<const float> pixels, const std::array<Taps, 3>& taps, const Image<Hint>& hints) override {
    cuda::Gpu& gpu = gpu_of(context_);
    shape_ = pixels.shape;
    const cuda::Resident<float> input(gpu, pixels);
    const float* image = input.data();
    cuda::Buffer<float> blurred;
    for (int axis = 0; axis < 3; ++axis) {
      if (taps[axis].radius == 0) continue;
      cuda::Buffer<float> next(gpu, shape_.size());
      cuda::launch(gpu, blur, each_voxel(), image, shape_, axis, taps[axis], next.data());
      blurred = std::move(next);
      image = blurred.data();
    }

    const cuda::Buffer<unsigned> census(gpu, kLowest + 1);
    census.fill_bytes(0);
    cuda::launch(gpu, find_range, few_threads(gpu), image, shape_.size(), census.data());
    const cuda::Resident<Hint> marks(gpu, hints.view());
    levels_ = cuda::Buffer<Level>(gpu, shape_.size());
    cuda::launch(gpu, count_levels, each_voxel(), image, marks.data(), shape_, levels_.data(), census.data());
    std::vector<unsigned> counts = census.to_vector();
    const float low = -from_ordered(counts[kLowest]);
    const float high = from_ordered(counts[kHighest]);
    counts.resize(kHighest);
    return {low, high, std::move(counts)};
  }

  std::array<std::uint64_t, 3> roughness(Window window) override {
    cuda::Gpu& gpu = gpu_of(context_);
    const cuda::Buffer<unsigned long long> sums(gpu, 3);
    sums.fill_bytes(0);
    cuda::launch(gpu, sum_roughness, few_threads(gpu), levels_.data(), shape_, window, sums.data());
    const auto found = sums.to_vector();
    return {found[0], found[1], found[2]};
  }

  Image<Capacity> edges(Offset offset, Window window, std::span<const Capacity> table) override {
    cuda::Gpu& gpu = gpu_of(context_);
    const cuda::Buffer<Capacity> weights(gpu, table);
    Image<Capacity> plane(context_, shape_, Memory::device);
    cuda::launch(gpu, make_edges, each_voxel(), levels_.data(), shape_, offset, window, weights.data(), plane.data());
    return plane;
  }

  Image<Capacity> terminals(const Image<Hint>& hints, const RegionTerm& term) override {
    cuda::Gpu& gpu = gpu_of(context_);
    const cuda::Resident<Hint> marks(gpu, hints.view());
    RegionTerm resident = term;
    cuda::Buffer<Capacity> table;
    cuda::Buffer<std::int32_t> lines;
    cuda::Buffer<Odds> cells;
    if (term.by_level != nullptr) {
      table = cuda::Buffer<Capacity>(gpu, std::span(term.by_level, kLevels));
      resident.by_level = table.data();
    }
    if (term.odds.cells != nullptr) {
      const OddsField& odds = term.odds;
      std::vector<std::int32_t> places(odds.x, odds.x + shape_.x);
      places.insert(places.end(), odds.y, odds.y + shape_.y);
      places.insert(places.end(), odds.z, odds.z + shape_.z);
      lines = cuda::Buffer<std::int32_t>(gpu, places);
      cells = cuda::Buffer<Odds>(gpu, std::span(odds.cells, odds.grid.size()));
      const std::int32_t* x = lines.data();
      resident.odds = {cells.data(), odds.grid, x, x + shape_.x, x + shape_.x + shape_.y};
    }
    Image<Capacity> plane(context_, shape_, Memory::device);
    cuda::launch(gpu, make_terminals, each_voxel(), levels_.data(), marks.data(), shape_, resident, plane.data());
    return plane;
  }

 private:
  [[nodiscard]] cuda::Grid each_voxel() const { return cuda::grid_for(shape_.size()); }
  /// For reductions, which end in one atomic for each warp.
  [[nodiscard]] cuda::Grid few_threads(const cuda::Gpu& gpu) const {
    return cuda::grid_for(std::min<Index>(divide_up<Index>(shape_.size(), 8), 1024 * gpu.multiprocessors()));
  }

  Context& context_;
  Shape shape_;
  cuda::Buffer<Level> levels_;
};

}  // namespace

std::unique_ptr<Builder> gpu::make_builder(cuda::Gpu& gpu) { return std::make_unique<CudaBuilder>(gpu); }

}  // namespace biokern::tumor
