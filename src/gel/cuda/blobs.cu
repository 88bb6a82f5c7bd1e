// The scale space of blobs.cpp, in its order of operations. Only the summits reach the host.
#include <tuple>

#include "core/cuda/launch.cuh"
#include "gel/blobs.hpp"
#include "ops/cuda/planes.hpp"
#include "ops/gaussian.hpp"

namespace biokern::gel {
namespace {

using cuda::Buffer;
using namespace octaves;

struct Octave {
  std::array<const float*, kLevels + 2> smooth;
  /// Each level's sigma⁴.
  std::array<float, kLevels + 2> scales;
  /// The levels, one after another.
  float* responses;
  int width;
  int height;
  std::uint8_t number;
};

__global__ void respond(const __grid_constant__ Octave octave) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x + 1 >= octave.width || y + 1 >= octave.height) return;
  const Index pixel = Index{y} * octave.width + x;
  const auto at = [&](int dx, int dy) { return octave.smooth[blockIdx.z][pixel + dy * octave.width + dx]; };
  const float twice = at(0, 0) + at(0, 0);
  const float xy = 0.25F * (at(1, 1) - at(-1, 1) - at(1, -1) + at(-1, -1));
  octave.responses[Index{blockIdx.z} * octave.width * octave.height + pixel] =
      octave.scales[blockIdx.z] * ((at(-1, 0) + at(1, 0) - twice) * (at(0, -1) + at(0, 1) - twice) - xy * xy);
}

__global__ void find_summits(const __grid_constant__ Octave octave, Summit* summits, unsigned* count) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 2 || y < 2 || x + 2 >= octave.width || y + 2 >= octave.height) return;
  const auto level = static_cast<std::uint8_t>(blockIdx.z + 1);
  const Index size = Index{octave.width} * octave.height;
  const auto pixel = static_cast<std::uint32_t>(y * octave.width + x);
  const float* own = octave.responses + level * size + pixel;
  const float* smooth = octave.smooth[level] + pixel;
  if (!(*own > 0 && smooth[-1] + smooth[1] < 2 * smooth[0])) return;
  for (const Index plane : {Index{0}, -size, size}) {
    for (int i = 0; i < 9; ++i) {
      if ((plane != 0 || i != 4) && !(*own > own[plane + (i / 3 - 1) * octave.width + i % 3 - 1])) return;
    }
  }
  summits[atomicAdd(count, 1)] = {octave.number, level, true, pixel, {own[-size], *own, own[size]}};
}

}  // namespace

std::vector<Blob> gpu::find_blobs(cuda::Gpu& gpu, const float* image, Shape shape, double pixel) {
  const Index width = shape.x;
  const auto blurred = [&](const float* values, int level) {
    const double sigma = step_to(level);
    return ops::gpu::blur(gpu, values, shape, ops::bell(sigma, static_cast<Index>(std::ceil(3 * sigma))));
  };
  if (std::min(shape.x, shape.y) < kLeastSide) return {};
  // No two summits touch, so an octave has fewer than half its pixels, and all later ones a third of that.
  const Buffer<Summit> summits(gpu, shape.size());
  const Buffer<unsigned> count(gpu, 1);
  count.fill_bytes(0);
  const Buffer<float> responses(gpu, (kLevels + 2) * shape.size());
  Buffer<float> base = blurred(image, 0);
  for (std::uint8_t number = 0; std::min(shape.x, shape.y) >= kLeastSide; ++number) {
    std::array<Buffer<float>, kLevels + 2> smooth{std::move(base)};
    Octave octave{{}, {}, responses.data(), static_cast<int>(shape.x), static_cast<int>(shape.y), number};
    for (int level = 0; level < kLevels + 2; ++level) {
      if (level > 0) smooth[level] = blurred(smooth[level - 1].data(), level);
      octave.smooth[level] = smooth[level].data();
      octave.scales[level] = static_cast<float>(std::pow(sigma_of(level), 4));
    }
    cuda::launch(gpu, respond, cuda::grid_for(Shape{shape.x, shape.y, kLevels + 2}), octave);
    cuda::launch(gpu, find_summits, cuda::grid_for(Shape{shape.x, shape.y, kLevels}), octave, summits.data(),
                 count.data());
    base = ops::gpu::binned(gpu, ImageView<const float>(smooth[kLevels].data(), shape), 2);
    shape = {shape.x / 2, shape.y / 2};
  }
  std::vector<Summit> found = summits.to_vector(count.to_vector()[0]);
  std::ranges::sort(found, {},
                    [](const Summit& summit) { return std::tuple(summit.octave, summit.level, summit.pixel); });
  std::vector<Blob> blobs(found.size());
  std::ranges::transform(found, blobs.begin(), [&](const Summit& summit) { return blob_of(summit, width, pixel); });
  return blobs;
}

}  // namespace biokern::gel
