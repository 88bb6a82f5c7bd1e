#include "cgra/tiled.hpp"
#include "core/cuda/buffer.hpp"
#include "core/cuda/launch.cuh"
#include "core/dispatch.hpp"

namespace biokern::bench {
namespace {

constexpr int kTile = 16;

/// A block fills one tile in shared memory, with a thread for each column. `scores` holds no border row or column.
__global__ void fill_tiles(const char* query, const char* target, int* scores, int width, int diagonal, int first_row) {
  __shared__ int tile[kTile + 1][kTile + 2];
  const int tile_row = first_row + static_cast<int>(blockIdx.x);
  const int top = tile_row * kTile;
  const int left = (diagonal - tile_row) * kTile;
  const int x = static_cast<int>(threadIdx.x);
  const auto known = [&](int i, int j) { return i == 0 || j == 0 ? -i - j : scores[(i - 1) * width + j - 1]; };
  if (x == 0) tile[0][0] = known(top, left);
  tile[0][x + 1] = known(top, left + x + 1);
  tile[x + 1][0] = known(top + x + 1, left);
  __shared__ char letters[kTile];
  letters[x] = query[top + x];
  const char own = target[left + x];
  __syncthreads();
  for (int step = 0; step < 2 * kTile - 1; ++step) {
    if (const int y = step - x; y >= 0 && y < kTile)
      tile[y + 1][x + 1] = max(tile[y][x] + (letters[y] == own ? 1 : -1), max(tile[y][x + 1], tile[y + 1][x]) - 1);
    __syncthreads();
  }
  for (int y = 0; y < kTile; ++y) scores[(top + y) * width + left + x] = tile[y + 1][x + 1];
}

}  // namespace

void add_tiled_wavefront(Comparison& table, Context& context, std::string_view query, std::string_view target,
                         Index score) {
  cuda::Gpu& gpu = gpu_of(context);
  const int width = static_cast<int>(target.size());
  const int rows = static_cast<int>(query.size()) / kTile;
  const int columns = width / kTile;
  const std::string both = std::string(query) + std::string(target);
  const cuda::Buffer<int> scores(gpu, std::ssize(query) * width);
  const auto fill = [&](const cuda::Buffer<char>& letters) {
    for (int diagonal = 0; diagonal < rows + columns - 1; ++diagonal) {
      const int first = std::max(0, diagonal - columns + 1);
      const auto tiles = static_cast<unsigned>(std::min(diagonal, rows - 1) - first + 1);
      cuda::launch(gpu, fill_tiles, {tiles, kTile}, letters.data(), letters.data() + query.size(), scores.data(), width,
                   diagonal, first);
    }
  };
  const auto host_to_host = [&] {
    fill(cuda::Buffer<char>(gpu, std::span<const char>(both)));
    return scores.to_vector().back();
  };
  scores.fill_bytes(0x55);
  require(host_to_host() == score, "tiled wavefront");
  const cuda::Buffer<char> letters(gpu, std::span<const char>(both));
  table.add("cuda tiled wavefront, device-resident", measure([&] {
              fill(letters);
              gpu.synchronize();
            }));
  table.add("cuda tiled wavefront, host to host", measure(host_to_host));
}

}  // namespace biokern::bench
