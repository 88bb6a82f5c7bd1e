// The closed path of each frame: a block a frame, with the running row in shared memory.
#include <climits>
#include <utility>

#include "core/cuda/launch.cuh"
#include "lumen/cuda/kernels.hpp"
#include "lumen/reference/path.hpp"

namespace biokern::lumen::gpu {
namespace {

constexpr int kGuard = 8;
constexpr int kMostWarps = 32;
/// Rows of costs that are asked for ahead of their use.
constexpr int kAhead = 8;
/// The way back takes this many rows at a time, from a window of each that it cannot leave.
constexpr int kStage = 16;
constexpr int kWindow = 2 * kStage * kGuard;

/// A wide search has more radii than a block has threads.
template <int kReach, bool kIsWide>
struct Search {
  Rules rules;
  int rays;
  const Cost* __restrict__ costs;
  const Cost* __restrict__ roles;
  /// For each row and radius, the low bits of the `arrival_key` of the cheapest path.
  Cost* origins;

  /// One of two rows of path costs, with guards. They are kept times kKeyUnit.
  [[nodiscard]] __device__ int* row_at(int row) const {
    extern __shared__ int rows[];  // NOLINT(*-avoid-c-arrays): the only form of dynamic shared memory.
    return rows + (row & 1) * (rules.radii + 2 * kGuard) + kGuard;
  }

  /// Returns the cost and the radius, as a key.
  __device__ __forceinline__ int arrive(int row, int radius, int cost, int least) const {
    const int* before = row_at(row + 1) + radius;
    std::array<int, 2> keys{before[0], INT_MAX};
    BIOKERN_UNROLL
    for (int move = 1; move <= kReach; ++move) {
      keys[0] = min(keys[0], before[-move] + arrival_key(0, -move, rules.penalty));
      keys[1] = min(keys[1], before[move] + arrival_key(0, move, rules.penalty));
    }
    const int key = min(keys[0], keys[1]);
    const int total = min(cost + static_cast<int>(static_cast<unsigned>(key) / kKeyUnit) - least, kCostCap);
    row_at(row)[radius] = total * kKeyUnit;
    origins[row * rules.radii + radius] = static_cast<Cost>(key);
    return total << 16 | radius;
  }

  /// The least of all threads' keys.
  __device__ __forceinline__ static int least_of(int row, int key) {
    __shared__ std::array<std::array<int, kMostWarps>, 2> lowest;
    const unsigned lane = threadIdx.x % cuda::kWarpSize;
    key = __reduce_min_sync(cuda::kWholeWarp, key);
    if (lane == 0) lowest[row & 1][threadIdx.x / cuda::kWarpSize] = key;
    __syncthreads();
    return __reduce_min_sync(cuda::kWholeWarp, lowest[row & 1][lane < blockDim.x / cuda::kWarpSize ? lane : 0]);
  }

  /// Returns the cheapest radius of the last row.
  __device__ __forceinline__ int forward(int first_ray, int count, int start) const {
    const int own = rules.sheath + static_cast<int>(threadIdx.x);
    const auto width = static_cast<int>(blockDim.x);
    const auto cost_at = [&](int ray, int radius) {
      return Rules::cost_on(roles[ray], radius, costs[ray * rules.radii + radius]);
    };
    int key = INT_MAX;
    for (int radius = own; radius < rules.radii; radius += width) {
      const int total = Rules::cost_on(start, radius, cost_at(first_ray, radius));
      row_at(0)[radius] = total * kKeyUnit;
      key = min(key, total << 16 | radius);
    }
    key = least_of(0, key);

    // The next rows' costs are on their way while these are worked out, and nothing looks at them until then.
    struct Fetched {
      std::array<int, kAhead> roles;
      std::array<int, kAhead> costs;
    };
    int ray = first_ray;
    const auto fetch = [&] {
      Fetched fetched;
      BIOKERN_UNROLL
      for (int k = 0; k < kAhead; ++k) {
        ray = ray + 1 == rays ? 0 : ray + 1;
        fetched.roles[k] = roles[ray];
        fetched.costs[k] = costs[ray * rules.radii + min(own, rules.radii - 1)];
      }
      return fetched;
    };
    Fetched next = fetch();
    for (int first = 1; first < count; first += kAhead) {
      const Fetched now = next;
      next = fetch();
      BIOKERN_UNROLL
      for (int k = 0; k < kAhead; ++k) {
        const int row = first + k;
        if (row >= count) break;
        const int least = key >> 16;
        key = own < rules.radii ? arrive(row, own, Rules::cost_on(now.roles[k], own, now.costs[k]), least) : INT_MAX;
        for (int radius = own + width; kIsWide && radius < rules.radii; radius += width)
          key = min(key, arrive(row, radius, cost_at((first_ray + row) % rays, radius), least));
        key = least_of(row, key);
      }
    }
    return key & 0xffff;
  }

  /// Follows the path from `radius` in `row` back to row `first`, and calls `visit` with each row before and its
  /// radius. All threads fetch, since one alone would wait for memory in every row.
  template <class Visit>
  __device__ int back(int row, int first, int radius, Visit visit) const {
    __shared__ std::array<std::array<Cost, kWindow>, kStage> staged;
    for (; row > first; row -= kStage) {
      const int count = min(kStage, row - first);
      const int low = max(radius - kWindow / 2, rules.sheath);
      for (auto i = static_cast<int>(threadIdx.x); i < count * kWindow; i += static_cast<int>(blockDim.x)) {
        if (low + i % kWindow < rules.radii)
          staged[i / kWindow][i % kWindow] = origins[Index{row - i / kWindow} * rules.radii + low + i % kWindow];
      }
      __syncthreads();
      for (int k = 0; k < count; ++k) {
        radius += move_of(staged[k][radius - low] & (kKeyUnit - 1));
        if (threadIdx.x == 0) visit(row - k - 1, radius);
      }
      __syncthreads();
    }
    return radius;
  }
};

template <int kReach, bool kIsWide>
__global__ void __launch_bounds__(kMostWarps* cuda::kWarpSize)
    find_paths(Rules rules, int rays, const Cost* costs, const Cost* roles, Cost* origins, int* paths) {
  const Index frame = blockIdx.x;
  const Search<kReach, kIsWide> search{rules, rays, costs + frame * rays * rules.radii, roles + frame * rays,
                                       origins + frame * (path_rows(rays) + 1) * rules.radii};
  int* path = paths + frame * rays;
  // No path arrives from a radius that stays this dear.
  for (unsigned i = threadIdx.x; i < 2U * (rules.radii + 2 * kGuard); i += blockDim.x)
    (search.row_at(0) - kGuard)[i] = 2 * kCostCap * kKeyUnit;
  __syncthreads();

  const int quarter = rays / 4;
  const int cheapest = search.forward(rays - quarter, path_rows(rays), -1);
  const int end = search.back(path_rows(rays) - 1, quarter + rays, cheapest, [](int /*row*/, int /*radius*/) {});
  if (search.back(quarter + rays, quarter, end, [&](int row, int radius) { path[row - quarter] = radius; }) == end)
    return;

  const int half = rays / 2;
  const int start = path[half];
  search.forward(half, rays + 1, start);
  search.back(rays, 1, start, [&](int row, int radius) { path[(half + row) % rays] = radius; });
}

}  // namespace

void closed_paths(cuda::Gpu& gpu, const Rules& rules, int rays, int frames, const Cost* costs, const Cost* roles,
                  Cost* origins, int* paths) {
  const int threads = std::min(round_up(rules.radii - rules.sheath, cuda::kWarpSize), kMostWarps * cuda::kWarpSize);
  const cuda::Grid grid{static_cast<unsigned>(frames), static_cast<unsigned>(threads),
                        2 * sizeof(int) * (rules.radii + 2 * kGuard)};
  // The default method's field is never wide.
  cuda::launch(gpu,
               !rules.is_paper                        ? find_paths<8, false>
               : threads < rules.radii - rules.sheath ? find_paths<2, true>
                                                      : find_paths<2, false>,
               grid, rules, rays, costs, roles, origins, paths);
}

}  // namespace biokern::lumen::gpu
