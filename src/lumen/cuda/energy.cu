// From polar images to their costs, and from paths to traces. A block takes one ray, in shared memory.
#include "core/cuda/launch.cuh"
#include "lumen/cuda/kernels.hpp"
#include "lumen/echo.hpp"

namespace biokern::lumen::gpu {
namespace {

constexpr int kThreads = 128;
/// Zeros before and after a ray in shared memory.
constexpr int kGuard = 64;

/// The `index`-th ray in shared memory, with its guards cleared.
__device__ std::uint16_t* shared_ray(int radii, int index) {
  extern __shared__ std::uint16_t memory[];  // NOLINT(*-avoid-c-arrays): the only form of dynamic shared memory.
  std::uint16_t* ray = memory + Index{index} * (radii + 2 * kGuard) + kGuard;
  const auto thread = static_cast<int>(threadIdx.x);
  ray[thread < kGuard ? thread - kGuard : radii + thread - kGuard] = 0;
  return ray;
}

template <class Step>
__device__ __forceinline__ void for_each_radius(int radii, Step step) {
  for (auto radius = static_cast<int>(threadIdx.x); radius < radii; radius += kThreads) step(radius);
  __syncthreads();
}

__global__ void blur_and_open(const Byte* __restrict__ polar, Rays rays) {
  const int radii = rays.rules.radii;
  const auto ray = static_cast<int>(blockIdx.x);
  const Index first = (Index{blockIdx.y} * kRays + ray) * radii;
  polar += Index{blockIdx.y} * kRays * radii;
  std::uint16_t* a = shared_ray(radii, 0);
  std::uint16_t* b = shared_ray(radii, 1);
  for_each_radius(radii, [&](int r) {
    a[r] = static_cast<std::uint16_t>(binomial([&](int k) { return polar[(ray + k + kRays) % kRays * radii + r]; }));
  });
  for_each_radius(radii, [&](int r) {
    const int value = r < rays.rules.blank ? 0 : (binomial([&](int k) { return a[r + k]; }) + 128) >> 8;
    b[r] = rays.blurred[first + r] = static_cast<Byte>(value);
    if (ray % kLevelStep == 0 && r >= rays.rules.blank && (r - rays.rules.blank) % kLevelStep == 0) {
      atomicAdd(&rays.histograms[blockIdx.y * 256 + value], 1);
    }
  });
  if (rays.rules.is_paper) return;
  for_each_radius(radii, [&](int r) {
    int value = 255;
    for (int k = -kOpeningReach; k <= kOpeningReach; ++k) value = min(value, b[r + k]);
    a[r] = static_cast<std::uint16_t>(value);
  });
  for_each_radius(radii, [&](int r) {
    int value = 0;
    for (int k = -kOpeningReach; k <= kOpeningReach; ++k) value = max(value, a[r + k]);
    rays.opened[first + r] = static_cast<Byte>(value);
  });
}

__global__ void find_levels(Rays rays) {
  __shared__ std::array<int, 256> histogram;
  histogram[threadIdx.x] = rays.histograms[blockIdx.x * 256 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) rays.traces[blockIdx.x].levels = Levels::of(histogram.data());
}

__global__ void ray_costs(Rays rays) {
  const Rules rules = rays.rules;
  const Index ray = Index{blockIdx.y} * kRays + blockIdx.x;
  const Levels levels = rays.traces[blockIdx.y].levels;
  std::uint16_t* picture = shared_ray(rules.radii, 0);
  for_each_radius(rules.radii, [&](int r) {
    picture[r] = static_cast<std::uint16_t>(rules.level(levels, rays.opened[ray * rules.radii + r]));
  });
  const auto sum = [&](int first, int count) {
    int total = 0;
    for (int k = 0; k < count; ++k) total += picture[first + k];
    return total;
  };
  int brightest = 0;
  for_each_radius(rules.radii, [&](int r) {
    rays.costs[ray * rules.radii + r] =
        static_cast<Cost>(rules.cost(sum(r - rules.window, rules.window), sum(r, rules.window)) + rules.contact(r));
    brightest = max(brightest, rules.is_paper ? sum(r, kBrightStretch) : picture[r]);
  });
  brightest = __reduce_max_sync(cuda::kWholeWarp, brightest);
  if (threadIdx.x % cuda::kWarpSize == 0) atomicMax(&rays.brightness[ray], brightest);
}

/// A block a frame, and a thread a ray.
__global__ void mark_shadows(Rays rays) {
  __shared__ std::array<int, kRays> brightness;
  __shared__ int typical;
  const auto ray = static_cast<int>(threadIdx.x);
  const int own = brightness[ray] = rays.brightness[blockIdx.x * kRays + ray];
  __syncthreads();
  int rank = 0;
  for (int other = 0; other < kRays; ++other) rank += brightness[other] < own + (other < ray ? 1 : 0) ? 1 : 0;
  if (rank == kTypicalRank) typical = own;
  __syncthreads();
  Cost& role = rays.roles[blockIdx.x * kRays + ray];
  if (role == kFree && rays.rules.is_blind(brightness.data(), typical, ray)) role = kBlind;
}

__global__ void probe_paths(Rays rays, const int* paths) {
  const Index ray = cuda::thread_index();
  if (ray >= Index{rays.frames} * kRays) return;
  Trace& trace = rays.traces[ray / kRays];
  const Index first = ray * rays.rules.radii;
  const int role = rays.roles[ray];
  trace.rays[ray % kRays] =
      probe(rays.rules, trace.levels, static_cast<int>(ray % kRays), rays.blurred + first, rays.opened + first,
            paths[ray], role, Rules::cost_on(role, paths[ray], rays.costs[first + paths[ray]]));
}

/// As `likeliest_echo`, with a warp a ray.
__global__ void place_echoes(Rays rays) {
  const Index ray = cuda::thread_index() / cuda::kWarpSize;
  if (ray >= Index{rays.frames} * kRays) return;
  const Rules rules = rays.rules;
  const auto lane = static_cast<int>(threadIdx.x % cuda::kWarpSize);
  const int end = echo_end(rules, rays.traces[ray / kRays].rays[ray % kRays]);
  int key = 0xffff - rules.blank;
  for (int radius = rules.blank + lane; radius < end; radius += cuda::kWarpSize) {
    const int score = echo_score(rays.blurred + ray * rules.radii, rays.opened + ray * rules.radii, radius);
    key = max(key, score << 16 | (0xffff - radius));
  }
  key = __reduce_max_sync(cuda::kWholeWarp, key);
  if (lane == 0)
    rays.traces[ray / kRays].echoes[ray % kRays].radius = static_cast<std::int16_t>(0xffff - (key & 0xffff));
}

__global__ void judge_echoes(Rays rays) {
  const Index ray = cuda::thread_index();
  if (ray >= Index{rays.frames} * kRays) return;
  Trace& trace = rays.traces[ray / kRays];
  const Index first = ray / kRays * kRays * rays.rules.radii;
  Echo& echo = trace.echoes[ray % kRays];
  echo = echo_at(rays.rules, trace.levels, rays.blurred + first, rays.opened + first, rays.rules.radii,
                 static_cast<int>(ray % kRays), echo.radius);
}

__global__ void copy_costs(const Cost* source, Index count, Cost* target) {
  const Index i = cuda::thread_index();
  if (i < count) target[i] = source[i];
}

}  // namespace

void copy_roles(cuda::Gpu& gpu, const Cost* pinned, Index count, Cost* roles) {
  cuda::launch(gpu, copy_costs, cuda::grid_for(count), pinned, count, roles);
}

void edge_costs(cuda::Gpu& gpu, const Byte* polar, const Rays& rays) {
  static_assert(kThreads == 2 * kGuard);
  const auto frames = static_cast<unsigned>(rays.frames);
  cuda::check(cudaMemsetAsync(rays.histograms, 0, sizeof(int) * 256 * frames, gpu.stream()));
  cuda::check(cudaMemsetAsync(rays.brightness, 0, sizeof(int) * kRays * frames, gpu.stream()));
  const cuda::Grid grid{{kRays, frames}, kThreads, 2 * sizeof(std::uint16_t) * (rays.rules.radii + 2 * kGuard)};
  cuda::launch(gpu, blur_and_open, grid, polar, rays);
  cuda::launch(gpu, find_levels, {frames, 256}, rays);
  cuda::launch(gpu, ray_costs, grid, rays);
  cuda::launch(gpu, mark_shadows, {frames, kRays}, rays);
}

void probe_rays(cuda::Gpu& gpu, const Rays& rays, const int* paths) {
  cuda::launch(gpu, probe_paths, cuda::grid_for(Index{rays.frames} * kRays, 64), rays, paths);
}

void find_echoes(cuda::Gpu& gpu, const Rays& rays) {
  cuda::launch(gpu, place_echoes, cuda::grid_for(Index{rays.frames} * kRays * cuda::kWarpSize), rays);
  cuda::launch(gpu, judge_echoes, cuda::grid_for(Index{rays.frames} * kRays, 64), rays);
}

}  // namespace biokern::lumen::gpu
