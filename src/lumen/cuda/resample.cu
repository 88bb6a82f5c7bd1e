// From frames to their polar images.
#include "core/cuda/launch.cuh"
#include "lumen/cuda/kernels.hpp"

namespace biokern::lumen::gpu {
namespace {

__global__ void mark_overlay(const Byte* __restrict__ rgb, Index count, Overlay overlay, Byte* marked) {
  const Index i = cuda::thread_index();
  if (i < count) marked[i] = static_cast<Byte>(grey_of(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], overlay));
}

__global__ void fill_overlay(const Byte* __restrict__ marked, int width, int height, Byte* grey) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= width || y >= height) return;
  const Index frame = Index{blockIdx.z} * width * height;
  grey[frame + Index{y} * width + x] = static_cast<Byte>(cleaned(marked + frame, width, height, x, y));
}

/// A warp covers 8 radii of 4 rays, a compact patch of the frame whatever its direction.
__global__ void resample(PolarMap map, const int* __restrict__ rows, const Byte* __restrict__ grey, Index frame_size,
                         Byte* polar) {
  const auto radius = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto ray = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (radius >= map.radii || ray >= map.rays) return;
  polar[(Index{blockIdx.z} * map.rays + ray) * map.radii + radius] =
      static_cast<Byte>(map.sample_rows([&](int y) { return grey + blockIdx.z * frame_size + rows[y]; }, ray, radius));
}

}  // namespace

DeviceMap::DeviceMap(cuda::Gpu& gpu, const PolarMap& host, std::span<const Range> columns)
    : lines(gpu, std::span(host.lines, static_cast<std::size_t>(host.rays))),
      map{lines.data(), host.rays, host.radii, host.width, host.height} {
  std::vector<int> starts;
  for (int y = 0; y < host.height; ++y) {
    const Range kept = columns.empty() ? Range{0, host.width} : columns[y];
    starts.push_back(static_cast<int>(frame_size - kept.begin));
    frame_size += kept.size();
  }
  rows = cuda::Buffer<int>(gpu, starts);
}

void to_grey(cuda::Gpu& gpu, const Byte* rgb, Shape frames, Overlay overlay, Byte* marked, Byte* grey) {
  const bool fills = overlay != Overlay::none;
  cuda::launch(gpu, mark_overlay, cuda::grid_for(frames.size()), rgb, frames.size(), overlay, fills ? marked : grey);
  if (!fills) return;
  cuda::launch(gpu, fill_overlay, cuda::grid_for(frames), marked, static_cast<int>(frames.x),
               static_cast<int>(frames.y), grey);
}

void to_polar(cuda::Gpu& gpu, const DeviceMap& map, const Byte* grey, Index frames, Byte* polar) {
  cuda::launch(gpu, resample, cuda::grid_for(Shape{map.map.radii, map.map.rays, frames}, {8, 24}), map.map,
               map.rows.data(), grey, map.frame_size, polar);
}

}  // namespace biokern::lumen::gpu
