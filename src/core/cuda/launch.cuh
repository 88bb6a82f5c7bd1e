// Checked kernel launches.
#pragma once

#include <mutex>
#include <utility>

#include "core/cuda/gpu.hpp"
#include "core/portable.hpp"

namespace biokern::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffffU;

inline std::mutex shared_limit_mutex;

struct Grid {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
};

/// Enough blocks of `threads` for one thread an item.
[[nodiscard]] inline Grid grid_for(Index items, int threads = 256) {
  return {static_cast<unsigned>(divide_up<Index>(items, threads)), static_cast<unsigned>(threads)};
}

/// Enough tiles of `threads` for one thread a pixel.
[[nodiscard]] inline Grid grid_for(Shape shape, dim3 threads = {32, 8}) {
  const auto tiles = [](Index size, Index tile) { return static_cast<unsigned>(divide_up(size, tile)); };
  return {{tiles(shape.x, threads.x), tiles(shape.y, threads.y), tiles(shape.z, threads.z)}, threads};
}

/// The calling thread's item in a one-dimensional grid.
__device__ __forceinline__ Index thread_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

/// Queues `kernel` on the GPU's stream. An empty grid does nothing.
template <class... Parameters, class... Arguments>
void launch(Gpu& gpu, void (*kernel)(Parameters...), Grid grid, Arguments&&... arguments) {
  if (grid.blocks.x == 0 || grid.blocks.y == 0 || grid.blocks.z == 0) return;
  // The limit on shared memory belongs to the kernel, so another context must not lower it before this launch.
  std::unique_lock lock(shared_limit_mutex, std::defer_lock);
  if (grid.shared_bytes > (std::size_t{32} << 10)) {
    lock.lock();
    check(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(grid.shared_bytes)));
  }
  kernel<<<grid.blocks, grid.threads, grid.shared_bytes, gpu.stream()>>>(std::forward<Arguments>(arguments)...);
  check(cudaGetLastError());
}

}  // namespace biokern::cuda
