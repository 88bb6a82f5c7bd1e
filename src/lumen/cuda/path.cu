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

template <int kReach>
struct Search {
  Rules rules;
  int rays;
  const Cost* __restrict__ costs;
  const Cost* __restrict__ roles;
  /// For each row and radius, the radius that the cheapest path had in the row before.
  Cost* origins;
  /// Two rows of path costs, with guards.
  int* rows;
  /// Each warp's least key of those rows: its cost, then its radius.
  std::array<std::array<int, kMostWarps>, 2>& lowest;

  [[nodiscard]] __device__ int* row_at(int row) const { return rows + row % 2 * (rules.radii + 2 * kGuard) + kGuard; }
  [[nodiscard]] __device__ int cost_at(int ray, int radius) const {
    return radius < rules.radii ? Rules::cost_on(roles[ray], radius, costs[Index{ray} * rules.radii + radius]) : 0;
  }

  /// Returns the cheapest radius of the last row.
  __device__ int forward(int ray, int count, int start) const {
    const int own = rules.sheath + static_cast<int>(threadIdx.x);
    const unsigned lane = threadIdx.x % cuda::kWarpSize;
    int least = 0;
    int ahead = cost_at(ray, own);
    for (int row = 0; row < count; ++row) {
      const int next_ray = ray + 1 == rays ? 0 : ray + 1;
      // The next row's cost is on its way while this row is worked out.
      const int first_cost = std::exchange(ahead, cost_at(next_ray, own));
      const int* before = row_at(row + 1);
      int own_least = INT_MAX;
      for (int radius = own; radius < rules.radii; radius += static_cast<int>(blockDim.x)) {
        int total = radius == own ? first_cost : cost_at(ray, radius);
        if (row == 0) {
          total = Rules::cost_on(start, radius, total);
        } else {
          int key = INT_MAX;
          BIOKERN_UNROLL
          for (int move = -kReach; move <= kReach; ++move) {
            key = min(key, arrival_key(before[radius + move], move, rules.penalty));
          }
          origins[Index{row} * rules.radii + radius] = static_cast<Cost>(radius + move_of(key));
          total = min(total + key / 64 - (least >> 16), kCostCap);
        }
        row_at(row)[radius] = total;
        own_least = min(own_least, total << 16 | radius);
      }
      own_least = __reduce_min_sync(cuda::kWholeWarp, own_least);
      if (lane == 0) lowest[row % 2][threadIdx.x / cuda::kWarpSize] = own_least;
      __syncthreads();
      least = __reduce_min_sync(cuda::kWholeWarp, lowest[row % 2][lane < blockDim.x / cuda::kWarpSize ? lane : 0]);
      ray = next_ray;
    }
    return least & 0xffff;
  }

  [[nodiscard]] __device__ int back(int row, int radius) const { return origins[Index{row} * rules.radii + radius]; }
};

template <int kReach>
__global__ void __launch_bounds__(kMostWarps* cuda::kWarpSize)
    find_paths(Rules rules, int rays, const Cost* costs, const Cost* roles, Cost* origins, int* paths) {
  extern __shared__ int rows[];  // NOLINT(*-avoid-c-arrays): the only form of dynamic shared memory.
  __shared__ std::array<std::array<int, kMostWarps>, 2> lowest;
  const Index frame = blockIdx.x;
  const Search<kReach> search{rules,
                              rays,
                              costs + frame * rays * rules.radii,
                              roles + frame * rays,
                              origins + frame * (path_rows(rays) + 1) * rules.radii,
                              rows,
                              lowest};
  int* path = paths + frame * rays;
  // No path arrives from a radius that stays this dear.
  for (unsigned i = threadIdx.x; i < 2U * (rules.radii + 2 * kGuard); i += blockDim.x) rows[i] = 2 * kCostCap;
  __syncthreads();

  const int quarter = rays / 4;
  int radius = search.forward(rays - quarter, path_rows(rays), -1);
  bool is_open = false;
  if (threadIdx.x == 0) {
    int row = path_rows(rays) - 1;
    for (; row > quarter + rays; --row) radius = search.back(row, radius);
    const int end = radius;
    for (; row > quarter; --row) path[row - 1 - quarter] = radius = search.back(row, radius);
    is_open = radius != end;
  }
  if (__syncthreads_or(is_open ? 1 : 0) == 0) return;

  const int half = rays / 2;
  radius = path[half];
  search.forward(half, rays + 1, radius);
  if (threadIdx.x != 0) return;
  for (int row = rays; row > 1; --row) path[(half + row - 1) % rays] = radius = search.back(row, radius);
}

}  // namespace

void closed_paths(cuda::Gpu& gpu, const Rules& rules, int rays, int frames, const Cost* costs, const Cost* roles,
                  Cost* origins, int* paths) {
  const int threads = std::min(round_up(rules.radii - rules.sheath, cuda::kWarpSize), kMostWarps * cuda::kWarpSize);
  const cuda::Grid grid{static_cast<unsigned>(frames), static_cast<unsigned>(threads),
                        2 * sizeof(int) * (rules.radii + 2 * kGuard)};
  cuda::launch(gpu, rules.is_paper ? find_paths<2> : find_paths<8>, grid, rules, rays, costs, roles, origins, paths);
}

}  // namespace biokern::lumen::gpu
