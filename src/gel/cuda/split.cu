// A block takes one basin. Each quantity is the fixed point of a monotone update, so the order of threads cannot
// matter.
#include <climits>
#include <numeric>

#include "core/cuda/launch.cuh"
#include "gel/cuda/split.hpp"

namespace biokern::gel {
namespace {

using Word = unsigned long long;
constexpr int kThreads = 128;

/// Inclusive; left and top are negated, so that one atomic maximum grows them all.
struct Limits {
  int left;
  int top;
  int right;
  int bottom;
};

/// Per-pixel state. Basins are disjoint, so all blocks share these planes.
struct Workspace {
  int width;
  int height;
  const std::int32_t* labels;
  const Limits* limits;
  volatile int* depth;
  volatile Word* keys;
  /// While counting: whether the peak here has lost. At the end: the pixel's part.
  int* marks;
};

__global__ void find_limits(const std::int32_t* labels, int width, int height, Limits* limits) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const std::int32_t* label = labels + Index{y} * width + x;
  if (*label == 0) return;
  Limits& own = limits[*label - 1];
  if (x == 0 || label[-1] != *label) atomicMax(&own.left, -x);
  if (y == 0 || label[-width] != *label) atomicMax(&own.top, -y);
  if (x == width - 1 || label[1] != *label) atomicMax(&own.right, x);
  if (y == height - 1 || label[width] != *label) atomicMax(&own.bottom, y);
}

/// The calling block's basin.
class Basin {
 public:
  __device__ explicit Basin(const Workspace& work) : work_(work), limits_(work.limits[blockIdx.x]) {}

  /// Calls `visit(pixel)` for this thread's share of the pixels, then waits for the block. True if any call was.
  template <class Visit>
  __device__ bool any_pixel(const Visit& visit) const {
    const int columns = limits_.right + limits_.left + 1;
    bool found = false;
    for (int i = threadIdx.x; i < columns * (limits_.bottom + limits_.top + 1); i += kThreads) {
      const int pixel = (i / columns - limits_.top) * work_.width + i % columns - limits_.left;
      if (holds(pixel)) found |= visit(pixel);
    }
    return __syncthreads_or(found) != 0;
  }

  template <class Visit>
  __device__ void each_pixel(const Visit& visit) const {
    any_pixel([&](int pixel) { return visit(pixel), false; });
  }

  /// Calls `visit(neighbour, step length)` for the eight neighbours; one outside the basin is -1.
  template <class Visit>
  __device__ void each_neighbour(int pixel, const Visit& visit) const {
    for (int i = 0; i < 9; ++i) {
      const int x = pixel % work_.width + i % 3 - 1;
      const int y = pixel / work_.width + i / 3 - 1;
      const bool inside = x >= 0 && y >= 0 && x < work_.width && y < work_.height && holds(y * work_.width + x);
      if (i != 4) visit(inside ? y * work_.width + x : -1, i % 2 == 1 ? kStraightStep : kDiagonalStep);
    }
  }

  /// Folds `improve(value, pixel, neighbour, step length)` into each pixel's value until none changes.
  template <class T, class Improve>
  __device__ void settle(volatile T* values, const Improve& improve) const {
    const auto update = [&](int pixel) {
      const T before = values[pixel];
      T value = before;
      each_neighbour(pixel, [&](int other, int length) { value = improve(value, pixel, other, length); });
      if (value != before) values[pixel] = value;
      return value != before;
    };
    while (any_pixel(update)) {
    }
  }

 private:
  [[nodiscard]] __device__ bool holds(int pixel) const {
    return work_.labels[pixel] == static_cast<int>(blockIdx.x) + 1;
  }

  const Workspace& work_;
  Limits limits_;
};

/// Orders peaks: the deeper is greater, then the earlier.
__device__ Word peak_key(int depth, int pixel) {
  return Word{static_cast<unsigned>(depth)} << 32 | static_cast<unsigned>(INT_MAX - pixel);
}
__device__ int pixel_of(Word key) { return INT_MAX - static_cast<int>(key & UINT_MAX); }

/// The number of h-maxima. Afterwards a pixel belongs to one if the pixel that its key names is unmarked.
///
/// Every pixel floods whatever lies at most `h` below it, and greater keys win. An h-maximum's flood meets nothing
/// greater and so fills its region; any other is left touching a greater key that it could have flooded.
__device__ int count_maxima(const Workspace& work, const Basin& basin, int h, int& counter) {
  const auto floods = [&](Word key, int pixel) { return work.depth[pixel] >= static_cast<int>(key >> 32) - h; };
  basin.each_pixel([&](int pixel) {
    work.keys[pixel] = peak_key(work.depth[pixel], pixel);
    work.marks[pixel] = 0;
  });
  if (threadIdx.x == 0) counter = 0;
  basin.settle(work.keys, [&](Word key, int pixel, int other, int /*length*/) {
    const Word offered = other < 0 ? 0 : work.keys[other];
    return offered > key && floods(offered, pixel) ? offered : key;
  });
  basin.each_pixel([&](int pixel) {
    const Word key = work.keys[pixel];
    if (pixel_of(key) != pixel) work.marks[pixel] = 1;
    basin.each_neighbour(pixel, [&](int other, int /*length*/) {
      if (other >= 0 && work.keys[other] > key && floods(key, other)) work.marks[pixel_of(key)] = 1;
    });
  });
  basin.each_pixel([&](int pixel) {
    if (work.marks[pixel] == 0) atomicAdd(&counter, 1);
  });
  return counter;
}

/// Gives each pixel the number of its nearest h-maximum, after `count_maxima`.
__device__ void share_out(const Workspace& work, const Basin& basin, int count, int& earliest) {
  // The distance to the nearest maximum, above that maximum's peak.
  constexpr Word kUnit = Word{1} << 32;
  basin.each_pixel([&](int pixel) {
    const int peak = pixel_of(work.keys[pixel]);
    work.keys[pixel] = work.marks[peak] == 0 ? peak : Word{1} << 63;
  });
  basin.settle(work.keys, [&](Word key, int /*pixel*/, int other, int length) {
    return other < 0 ? key : min(key, work.keys[other] + kUnit * length);
  });
  const auto peak_of = [&](int pixel) { return static_cast<int>(work.keys[pixel] % kUnit); };
  for (int part = 0, previous = -1; part < count; ++part) {
    if (threadIdx.x == 0) earliest = INT_MAX;
    __syncthreads();
    basin.each_pixel([&](int pixel) {
      if (peak_of(pixel) == pixel && pixel > previous) atomicMin(&earliest, pixel);
    });
    previous = earliest;
    basin.each_pixel([&](int pixel) {
      if (peak_of(pixel) == previous) work.marks[pixel] = part;
    });
  }
}

__global__ void split_basin(Workspace work, int* part_counts) {
  __shared__ int counter;
  __shared__ int earliest;
  const Basin basin(work);
  basin.each_pixel([&](int pixel) { work.depth[pixel] = INT_MAX / 2; });
  basin.settle(work.depth, [&](int depth, int /*pixel*/, int other, int length) {
    return min(depth, (other < 0 ? 0 : work.depth[other]) + length);
  });
  int h = 0;
  while (count_maxima(work, basin, h + kStraightStep, counter) > 1) h += kStraightStep;
  const int count = h == 0 ? 1 : count_maxima(work, basin, h, counter);
  if (count > 1) {
    share_out(work, basin, count, earliest);
  } else {
    basin.each_pixel([&](int pixel) { work.marks[pixel] = 0; });
  }
  if (threadIdx.x == 0) part_counts[blockIdx.x] = count;
}

/// A thread takes a short run of one row, and adds to a spot's sums only where the spot changes.
constexpr int kRun = 8;

__global__ void number_and_sum(DevicePlanes planes, const int* parts, const int* first_spots, std::int32_t* labels,
                               Sums* spots) {
  const Index runs = divide_up<Index>(planes.shape.x, kRun);
  const Index y = cuda::thread_index() / runs;
  const Index left = cuda::thread_index() % runs * kRun;
  if (y >= planes.shape.y) return;
  const Index right = std::min(planes.shape.x, left + kRun);
  Sums sums;
  int current = 0;
  for (Index x = left; x <= right; ++x) {
    const Index pixel = y * planes.shape.x + x;
    const int spot = x == right || labels[pixel] == 0 ? 0 : first_spots[labels[pixel] - 1] + parts[pixel] + 1;
    if (spot != current && current != 0) {
      Sums& total = spots[current - 1];
      for (const auto sum : {&Sums::area, &Sums::raw, &Sums::ground, &Sums::weight, &Sums::weight_x, &Sums::weight_y,
                             &Sums::at_top_level}) {
        atomicAdd(&(total.*sum), sums.*sum);
      }
      atomicMax(&total.peak, sums.peak);
      sums = {};
    }
    current = spot;
    if (spot == 0) continue;
    labels[pixel] = spot;
    sums.add(x, y, planes.raw[pixel], planes.ground[pixel], planes.top_hat[pixel]);
  }
}

}  // namespace

std::vector<Sums> split_and_measure(cuda::Gpu& gpu, const DevicePlanes& planes, Index basins, std::int32_t* labels) {
  using cuda::Buffer;
  const Shape shape = planes.shape;
  const Buffer<Limits> limits(gpu, basins);
  const Buffer<int> depth(gpu, shape.size());
  const Buffer<Word> keys(gpu, shape.size());
  const Buffer<int> parts(gpu, shape.size());
  const Buffer<int> part_counts(gpu, basins);
  limits.fill_bytes(0x80);  // Far below any coordinate.
  cuda::launch(gpu, find_limits, cuda::grid_for(shape), labels, shape.x, shape.y, limits.data());
  const Workspace work{static_cast<int>(shape.x),
                       static_cast<int>(shape.y),
                       labels,
                       limits.data(),
                       depth.data(),
                       keys.data(),
                       parts.data()};
  cuda::launch(gpu, split_basin, {static_cast<unsigned>(basins), kThreads}, work, part_counts.data());

  std::vector<int> firsts = part_counts.to_vector();
  firsts.push_back(0);
  std::exclusive_scan(firsts.begin(), firsts.end(), firsts.begin(), 0);
  const Buffer<int> first_spots(gpu, firsts);
  const Buffer<Sums> sums(gpu, firsts.back());
  sums.fill_bytes(0);
  cuda::launch(gpu, number_and_sum, cuda::grid_for(divide_up<Index>(shape.x, kRun) * shape.y), planes, parts.data(),
               first_spots.data(), labels, sums.data());
  return sums.to_vector();
}

}  // namespace biokern::gel
