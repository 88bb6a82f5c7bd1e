// The network on all views at once. Activations are [view][cell][channel], and pass as words of four channels.
#include <cstring>
#include <map>

#include "core/cuda/buffer.hpp"
#include "core/cuda/launch.cuh"
#include "tumor/network.hpp"

namespace biokern::tumor {
namespace {

using Quad = unsigned;

struct Cells {
  int x;
  int y;
  int z;
};

struct ResidentLayer {
  const Quad* packed;
  const int* bias;
  const int* multiplier;
  const int* limit;
};

struct ResidentNetwork {
  std::vector<ResidentLayer> layers;
  const int* outline = nullptr;
};

/// The weights go to each GPU once, and stay until the process ends.
const ResidentNetwork& resident(cuda::Gpu& gpu, const Network& network) {
  static std::mutex mutex;
  static std::map<std::pair<int, const Network*>, ResidentNetwork> copies;
  int device = 0;
  cuda::check(cudaGetDevice(&device));
  const std::scoped_lock lock(mutex);
  if (const auto found = copies.find({device, &network}); found != copies.end()) return found->second;

  std::vector<int> words = network.outline.weights;
  for (const Layer& layer : network.layers) {
    for (const auto* part : {&layer.bias, &layer.multiplier, &layer.limit})
      words.insert(words.end(), part->begin(), part->end());
    const std::size_t start = words.size();
    words.resize(start + layer.packed.size() / sizeof(int));
    std::memcpy(&words[start], layer.packed.data(), layer.packed.size());
  }
  void* memory = nullptr;
  cuda::check(cudaMalloc(&memory, words.size() * sizeof(int)));
  gpu.upload(memory, words.data(), {words.size() * sizeof(int)}, Memory::host, gpu.stream());
  cuda::check(cudaStreamSynchronize(gpu.stream()));
  ResidentNetwork copy{{}, static_cast<const int*>(memory)};
  const int* next = copy.outline + network.outline.weights.size();
  for (const Layer& layer : network.layers) {
    const Index count = layer.outputs;
    copy.layers.push_back({reinterpret_cast<const Quad*>(next + 3 * count), next, next + count, next + 2 * count});
    next += 3 * count + layer.packed.size() / sizeof(int);
  }
  return copies[{device, &network}] = std::move(copy);
}

/// Adds the products of 16 cells by 16 inputs, and of 16 inputs by 8 outputs, on the tensor cores. Thread 4g + t of
/// the warp holds quad t of cells g and g + 8 and of output g, and the sums of those cells for outputs 2t and 2t + 1.
__device__ __forceinline__ void multiply(int (&sums)[4], Quad upper, Quad lower, Quad weights) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
               : "r"(upper), "r"(lower), "r"(weights));
}

/// A block makes kBlock outputs of 32 cells. Each of its warps sums one line of the kernel, which keeps even the
/// coarsest layers' chains short. `quads` is a multiple of 4, and the grid's sides are powers of 2.
__global__ void convolve(const Quad* __restrict__ in, Cells grid, int total, int inputs, int quads, ResidentLayer layer,
                         Quad* __restrict__ out) {
  // Rows of 36 spread the sums of a warp over all banks.
  __shared__ int partial[9][kBlock][cuda::kWarpSize + 4];
  const int lane = static_cast<int>(threadIdx.x);
  const int line = static_cast<int>(threadIdx.y);
  const int lines = static_cast<int>(blockDim.y);
  const int block = static_cast<int>(blockIdx.y);
  const int start = static_cast<int>(blockIdx.x) * cuda::kWarpSize;
  const int group = lane / 4;
  const int member = lane % 4;
  const int down = line % 3 - 1;
  const int across = lines == 9 ? line / 3 - 1 : 0;
  const int row_bits = __ffs(grid.x) - 1;
  const int slice_bits = __ffs(grid.x * grid.y) - 1;
  // For the cells group, group + 8 and so on: where the line starts, and which of its quads lie in the grid.
  int first[4];
  int begin[4];
  int end[4];
  BIOKERN_UNROLL
  for (int k = 0; k < 4; ++k) {
    const int at = start + group + 8 * k;
    const int x = at & (grid.x - 1);
    const int y = (at >> row_bits & (grid.y - 1)) + down;
    const int z = (at >> slice_bits & (grid.z - 1)) + across;
    const bool inside = at < total && y >= 0 && y < grid.y && z >= 0 && z < grid.z;
    first[k] = (at + (across * grid.y + down) * grid.x - 1) * inputs;
    begin[k] = x == 0 ? inputs : 0;
    end[k] = !inside ? 0 : x == grid.x - 1 ? 2 * inputs : 3 * inputs;
  }
  const Quad* weights = layer.packed + (block * lines + line) * quads * kBlock + group;
  int sums[2][2][4] = {};
#pragma unroll 3
  for (int step = 0; step < quads; step += 4) {
    const int quad = step + member;
    Quad values[4];
    BIOKERN_UNROLL
    for (int k = 0; k < 4; ++k) values[k] = quad >= begin[k] && quad < end[k] ? in[first[k] + quad] : 0;
    BIOKERN_UNROLL
    for (int half = 0; half < 2; ++half) {
      const Quad weight = __ldg(&weights[quad * kBlock + 8 * half]);
      multiply(sums[half][0], values[0], values[1], weight);
      multiply(sums[half][1], values[2], values[3], weight);
    }
  }
  BIOKERN_UNROLL
  for (int k = 0; k < 16; ++k)
    partial[line][k / 8 * 8 + 2 * member + k % 2][group + k % 8 / 2 * 8] = sums[k / 8][k / 4 % 2][k % 4];
  __syncthreads();
  const int cell = start + lane;
  if (cell >= total) return;
  for (int quad = line; quad < kBlock / kQuad; quad += lines) {
    Quad word = 0;
    BIOKERN_UNROLL
    for (int k = 0; k < kQuad; ++k) {
      const int channel = block * kBlock + quad * kQuad + k;
      int sum = layer.bias[channel];
      for (int i = 0; i < lines; ++i) sum += partial[i][quad * kQuad + k][lane];
      word |= static_cast<Quad>(activate(sum, layer.multiplier[channel], layer.limit[channel])) << (8 * k);
    }
    out[(cell * gridDim.y + block) * (kBlock / kQuad) + quad] = word;
  }
}

/// `grid` is the coarser one. The slices of all views follow each other, so z runs over them all.
__global__ void halve(const Quad* fine, Cells grid, int count, int quads, Quad* coarse) {
  const auto i = static_cast<int>(cuda::thread_index());
  if (i >= count) return;
  const int depth = grid.z > 1 ? 2 : 1;
  const int x = i / quads % grid.x;
  const int y = i / (quads * grid.x) % grid.y;
  const int z = i / (quads * grid.x * grid.y);
  Quad greatest = 0;
  for (int k = 0; k < 4 * depth; ++k) {
    const int cell = ((z * depth + k / 4) * 2 * grid.y + 2 * y + k / 2 % 2) * 2 * grid.x + 2 * x + k % 2;
    greatest = __vmaxu4(greatest, fine[cell * quads + i % quads]);
  }
  coarse[i] = greatest;
}

/// `grid` is the finer one.
__global__ void expand(const Quad* coarse, Cells grid, int count, int quads, Quad* skip) {
  const auto i = static_cast<int>(cuda::thread_index());
  if (i >= count) return;
  const int x = i / quads % grid.x / 2;
  const int y = i / (quads * grid.x) % grid.y / 2;
  const int z = i / (quads * grid.x * grid.y) / (grid.z > 1 ? 2 : 1);
  const int cell = (z * (grid.y / 2) + y) * (grid.x / 2) + x;
  skip[i] = __vminu4(skip[i] + coarse[cell * quads + i % quads], kMostActive * 0x01010101U);
}

__global__ void read_out(const Activation* values, int count, int channels, const int* weights, int bias, Odds* odds) {
  const Index i = cuda::thread_index();
  if (i < count) odds[i] = odds_of(values + i * channels, weights, channels, bias);
}

}  // namespace

Answers gpu::infer(cuda::Gpu& gpu, const Network& network, std::span<const Activation> inputs, Memory where) {
  const ResidentNetwork& weights = resident(gpu, network);
  const Index views = std::ssize(inputs) / (network.grid.size() * kInputs);
  const Index cells = views * network.grid.size();
  const Index deep_bytes = views * network.deep_size();
  // One allocation for all: the odds and the deepest layer, which leave together, and then each step's output.
  const Index result_bytes = cells * Index{sizeof(Odds)} + deep_bytes;
  Index bytes = result_bytes + std::ssize(inputs);
  for (const Layer& layer : network.layers) bytes += views * layer.grid.size() * (layer.inputs + layer.outputs);
  const cuda::Buffer<Quad> memory(gpu, bytes / kQuad);
  Quad* unused = memory.data() + result_bytes / kQuad;
  const auto claim = [&](Index quads) { return std::exchange(unused, unused + quads); };

  Quad* values = claim(cells);
  gpu.upload(values, inputs.data(), {inputs.size()}, where, gpu.stream());
  std::vector<Quad*> skips;
  for (std::size_t i = 0; i < network.layers.size(); ++i) {
    const Layer& layer = network.layers[i];
    const Cells grid{static_cast<int>(layer.grid.x), static_cast<int>(layer.grid.y), static_cast<int>(layer.grid.z)};
    const auto total = static_cast<int>(views * layer.grid.size());
    const int quads = layer.inputs / kQuad;
    const int count = total * quads;
    if (layer.entry == Entry::halve) {
      skips.push_back(std::exchange(values, claim(count)));
      cuda::launch(gpu, halve, cuda::grid_for(count), skips.back(), grid, count, quads, values);
    } else if (layer.entry == Entry::expand) {
      cuda::launch(gpu, expand, cuda::grid_for(count), values, grid, count, quads, skips.back());
      values = skips.back();
      skips.pop_back();
    }
    Quad* out = i == network.deepest ? memory.data() + (result_bytes - deep_bytes) / kQuad
                                     : claim(Index{total} * layer.outputs / kQuad);
    const cuda::Grid blocks{dim3(divide_up(total, cuda::kWarpSize), layer.outputs / kBlock),
                            dim3(cuda::kWarpSize, layer.lines())};
    cuda::launch(gpu, convolve, blocks, values, grid, total, quads, layer.quads(), weights.layers[i], out);
    values = out;
  }
  cuda::launch(gpu, read_out, cuda::grid_for(cells), reinterpret_cast<const Activation*>(values),
               static_cast<int>(cells), network.layers.back().outputs, weights.outline, network.outline.bias,
               reinterpret_cast<Odds*>(memory.data()));
  const Image<Activation> result =
      cuda::to_result(gpu, reinterpret_cast<const Activation*>(memory.data()), {result_bytes}, Memory::host);
  Answers answers{std::vector<Odds>(cells), {result.end() - deep_bytes, result.end()}};
  std::memcpy(answers.odds.data(), result.data(), result_bytes - deep_bytes);
  return answers;
}

}  // namespace biokern::tumor
