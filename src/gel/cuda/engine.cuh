// The engine of reference/engine.hpp on the GPU: each loop is a kernel, and a fit's team is a warp.
#pragma once

#include "core/cuda/warp.cuh"
#include "gel/backends.hpp"
#include "gel/blobs.hpp"
#include "gel/fit.hpp"
#include "ops/cuda/planes.hpp"

namespace biokern::gel {

/// `HostTeam` with a thread for each member.
struct WarpTeam {
  static_assert(kTeamSize == cuda::kWarpSize);

  struct Lanes {
    __device__ float& operator[](int /*member*/) { return own; }
    __device__ float operator[](int /*member*/) const { return own; }
    float own;
  };

  template <class Body>
  __device__ static void each(const Body& body) {
    body(static_cast<int>(threadIdx.x % kTeamSize));
  }
  template <class Body>
  __device__ static void each_below(int count, const Body& body) {
    if (static_cast<int>(threadIdx.x % kTeamSize) < count) each(body);
  }
  __device__ static void expect(const void* /*first*/, const void* /*last*/) {}
  __device__ static bool leads() { return threadIdx.x % kTeamSize == 0; }
  __device__ static float of(const Lanes& lanes, int member) {
    return __shfl_sync(cuda::kWholeWarp, lanes.own, member);
  }
  __device__ static float sum(const Lanes& lanes) { return cuda::warp_sum(lanes.own); }
};

template <class Body>
__global__ void each_kernel(Index begin, Index end, Body body) {
  if (const Index i = begin + cuda::thread_index(); i < end) body(i);
}

template <class Body>
__global__ void team_kernel(Index count, Body body) {
  if (const Index i = cuda::thread_index() / cuda::kWarpSize; i < count) body(i, WarpTeam());
}

template <class T, class Make>
__global__ void list_kernel(Index count, Make make, T* values) {
  if (const Index i = cuda::thread_index(); i < count) values[i] = make(i);
}

template <class Gate, class Body>
__global__ void where_kernel(Index size, std::uint32_t width, Gate gate, Body body) {
  const auto i = static_cast<std::uint32_t>(cuda::thread_index());
  if (i < size && gate(i)) body(i, static_cast<int>(i % width), static_cast<int>(i / width));
}

/// A warp for each spot.
template <class Make>
__global__ void totals_kernel(Index count, Make make, Sums* totals) {
  const Index spot = cuda::thread_index() / cuda::kWarpSize;
  if (spot >= count) return;
  const Sums own = make(spot, threadIdx.x % cuda::kWarpSize, cuda::kWarpSize);
  using cuda::warp_sum;
  const Sums all{warp_sum(own.area),         warp_sum(own.raw),
                 warp_sum(own.ground),       warp_sum(own.weight),
                 warp_sum(own.weight_x),     warp_sum(own.weight_y),
                 warp_sum(own.at_top_level), cuda::warp_reduce(own.peak, [](auto a, auto b) { return max(a, b); })};
  if (WarpTeam::leads()) totals[spot] = all;
}

/// Counts all pixels that pass, and stores those that there is room for, in any order.
template <class Gate, class Test>
__global__ void collect_kernel(Index size, Gate gate, Test test, const Level* heights, Index room, Candidate* found,
                               unsigned* count) {
  const auto i = static_cast<unsigned>(cuda::thread_index());
  if (i >= size || !gate(i) || !test(i)) return;
  if (const unsigned place = atomicAdd(count, 1); place < room) found[place] = {i, heights[i]};
}

struct CudaEngine {
  template <class T>
  using Array = cuda::Buffer<T>;
  using Plane = Array<Level>;

  cuda::Gpu& gpu;
  Shape shape;
  Context& context = gpu.context();

  [[nodiscard]] Plane quantise(ImageView<const float> image, const Plan& plan, Quantiser& quantiser) const;
  [[nodiscard]] Plane median(const Plane& image) const { return ops::gpu::median3x3(gpu, image.data(), shape); }
  [[nodiscard]] Plane median_and_blur(const Plane& image, const ops::Taps& taps) const {
    return ops::gpu::median_and_blur(gpu, image.data(), shape, taps);
  }
  [[nodiscard]] Array<float> blur(const Plane& image, std::span<const float> taps) const {
    return ops::gpu::blur(gpu, image.data(), shape, taps);
  }
  [[nodiscard]] Plane extreme(const Plane& image, Index radius, ops::Extreme which) const {
    return ops::gpu::square_extreme(gpu, image.data(), shape, radius, which);
  }
  [[nodiscard]] Array<ops::Claim> nearest_sites(const std::vector<std::uint32_t>& sites) const {
    return ops::gpu::nearest_sites(gpu, shape, upload(sites));
  }
  void watershed(const Plane& relief, Array<std::int32_t>& labels) const {
    ops::gpu::watershed(gpu, relief.data(), shape, labels.data());
  }
  [[nodiscard]] Array<float> binned(const Plane& image, Index factor) const {
    return ops::gpu::binned(gpu, ImageView<const Level>(image.data(), shape), factor);
  }
  [[nodiscard]] std::vector<Blob> blobs(const Plane& image, Index factor) const {
    return gpu::find_blobs(gpu, binned(image, factor).data(), {shape.x / factor, shape.y / factor},
                           static_cast<double>(factor));
  }

  template <class T>
  [[nodiscard]] Array<T> array(Index count) const {
    return {gpu, count};
  }
  template <class T>
  [[nodiscard]] Array<T> plane(Index more_rows = 0) const {
    return {gpu, shape.x * (shape.y + more_rows)};
  }
  template <class T>
  [[nodiscard]] Array<T> upload(const std::vector<T>& values) const {
    return {gpu, std::span(values)};
  }
  template <class T>
  static std::vector<T> download(const Array<T>& values) {
    return values.to_vector();
  }
  [[nodiscard]] Image<std::int32_t> finish(const Array<std::int32_t>& labels, Memory memory) const {
    return cuda::to_result(gpu, labels.data(), shape, memory);
  }

  template <class Body>
  void each(Index begin, Index end, const Body& body) const {
    cuda::launch(gpu, each_kernel<Body>, cuda::grid_for(end - begin), begin, end, body);
  }
  template <class Body>
  void sweep(Index count, const Body& body) const {
    cuda::launch(gpu, team_kernel<Body>, cuda::grid_for(count * cuda::kWarpSize, 128), count, body);
  }
  template <class T, class Make>
  [[nodiscard]] std::vector<T> list(Index count, const Make& make) const {
    const Array<T> values(gpu, count);
    cuda::launch(gpu, list_kernel<T, Make>, cuda::grid_for(count, cuda::kWarpSize), count, make, values.data());
    return values.to_vector();
  }
  template <class Gate, class Body>
  void each_where(const Gate& gate, const Body& body) const {
    cuda::launch(gpu, where_kernel<Gate, Body>, cuda::grid_for(shape.size()), shape.size(), shape.x, gate, body);
  }
  template <class Make>
  [[nodiscard]] std::vector<Sums> totals(Index count, const Make& make) const {
    const Array<Sums> sums(gpu, count);
    cuda::launch(gpu, totals_kernel<Make>, cuda::grid_for(count * cuda::kWarpSize, 128), count, make, sums.data());
    return sums.to_vector();
  }
  template <class Gate, class Test>
  [[nodiscard]] std::vector<Candidate> collect(const Gate& gate, const Test& test, const Level* heights) const {
    const Array<unsigned> count(gpu, 1);
    // Only wide plateaus need a second pass.
    for (Index room = shape.size() / 16;;) {
      const Array<Candidate> stored(gpu, room);
      count.fill_bytes(0);
      cuda::launch(gpu, collect_kernel<Gate, Test>, cuda::grid_for(shape.size()), shape.size(), gate, test, heights,
                   room, stored.data(), count.data());
      if (const Index total = count.to_vector()[0]; total > room) {
        room = total;
      } else {
        std::vector<Candidate> found = stored.to_vector(total);
        std::ranges::sort(found, {}, &Candidate::pixel);
        return found;
      }
    }
  }
};

}  // namespace biokern::gel
