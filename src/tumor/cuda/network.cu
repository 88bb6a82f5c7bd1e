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
  const int4* packed;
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

  // Every array is a multiple of 16 bytes long, so all stay aligned.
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
    copy.layers.push_back({reinterpret_cast<const int4*>(next + 3 * count), next, next + count, next + 2 * count});
    next += 3 * count + layer.packed.size() / sizeof(int);
  }
  return copies[{device, &network}] = std::move(copy);
}

/// A block makes kBlock outputs of 32 cells. Each of its warps sums one line of the kernel, which keeps even the
/// coarsest layers' chains short.
__global__ void convolve(const Quad* __restrict__ in, Cells grid, int total, int inputs, int quads, ResidentLayer layer,
                         Quad* __restrict__ out) {
  __shared__ int partial[9][kBlock][cuda::kWarpSize];
  const int lane = static_cast<int>(threadIdx.x);
  const int line = static_cast<int>(threadIdx.y);
  const int lines = static_cast<int>(blockDim.y);
  const int block = static_cast<int>(blockIdx.y);
  const int cell = static_cast<int>(blockIdx.x) * cuda::kWarpSize + lane;
  const int down = line % 3 - 1;
  const int across = lines == 9 ? line / 3 - 1 : 0;
  const int x = cell % grid.x;
  const int y = cell / grid.x % grid.y + down;
  const int z = cell / (grid.x * grid.y) % grid.z + across;
  const bool inside = cell < total && y >= 0 && y < grid.y && z >= 0 && z < grid.z;
  const int first = (cell + (across * grid.y + down) * grid.x - 1) * inputs;
  const int begin = !inside ? 3 * inputs : x == 0 ? inputs : 0;
  const int end = x == grid.x - 1 ? 2 * inputs : 3 * inputs;
  const int4* weights = layer.packed + Index{block * lines + line} * quads * (kBlock / 4);
  int sums[kBlock] = {};
#pragma unroll 4
  for (int quad = 0; quad < 3 * inputs; ++quad) {
    const int values = quad >= begin && quad < end ? static_cast<int>(in[first + quad]) : 0;
    BIOKERN_UNROLL
    for (int k = 0; k < kBlock; k += 4) {
      const int4 four = __ldg(&weights[(quad * kBlock + k) / 4]);
      sums[k] = __dp4a(values, four.x, sums[k]);
      sums[k + 1] = __dp4a(values, four.y, sums[k + 1]);
      sums[k + 2] = __dp4a(values, four.z, sums[k + 2]);
      sums[k + 3] = __dp4a(values, four.w, sums[k + 3]);
    }
  }
  BIOKERN_UNROLL
  for (int k = 0; k < kBlock; ++k) partial[line][k][lane] = sums[k];
  __syncthreads();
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
