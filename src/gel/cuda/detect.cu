// Every pass over the pixels runs on the GPU. The host sees the span, a sample of the top-hat, and the candidates.
#include "core/cuda/launch.cuh"
#include "gel/cuda/split.hpp"
#include "gel/plan.hpp"
#include "ops/cuda/planes.hpp"

namespace biokern::gel {
namespace {

using cuda::Buffer;
using cuda::grid_for;
using cuda::launch;
using cuda::thread_index;
using ops::Extreme;

/// One span for each warp.
__global__ void find_spans(const float* image, Index size, Span* spans) {
  Span span{image[0], image[0]};
  for (Index i = thread_index(); i < size; i += Index{gridDim.x} * blockDim.x) {
    span = {fminf(span.low, image[i]), isfinite(image[i]) ? fmaxf(span.high, image[i]) : INFINITY};
  }
  for (int lanes = cuda::kWarpSize / 2; lanes > 0; lanes /= 2) {
    span = {fminf(span.low, __shfl_xor_sync(cuda::kWholeWarp, span.low, lanes)),
            fmaxf(span.high, __shfl_xor_sync(cuda::kWholeWarp, span.high, lanes))};
  }
  if (threadIdx.x % cuda::kWarpSize == 0) spans[thread_index() / cuda::kWarpSize] = span;
}

__global__ void quantise(const float* image, Index size, Quantiser quantiser, Level* levels) {
  if (const Index i = thread_index(); i < size) levels[i] = quantiser(image[i]);
}

/// Turns `smooth` into the top-hat, and samples it.
__global__ void subtract_ground(Level* smooth, const Level* ground, Index size, unsigned step, Level* sample) {
  const auto i = static_cast<unsigned>(thread_index());
  if (i >= size) return;
  smooth[i] -= ground[i];
  if (i % step == 0) sample[i / step] = smooth[i];
}

/// Counts all candidates, and stores those that there is room for, in any order.
__global__ void list_candidates(const Level* top_hat, const Level* greatest, Index size, Level threshold, Index room,
                                Candidate* candidates, unsigned* count) {
  const auto i = static_cast<unsigned>(thread_index());
  if (i >= size || top_hat[i] != greatest[i] || top_hat[i] <= threshold) return;
  if (const unsigned place = atomicAdd(count, 1); place < room) candidates[place] = {i, top_hat[i]};
}

__global__ void seed(const ops::Claim* claims, const std::uint32_t* markers, int width, int height,
                     std::int32_t* labels) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) labels[Index{y} * width + x] = seed_label(claims, markers, width, height, x, y);
}

Span span_of(cuda::Gpu& gpu, const float* image, Index size) {
  constexpr Index kWarps = 4096;
  const Buffer<Span> partial(gpu, kWarps);
  launch(gpu, find_spans, grid_for(kWarps * cuda::kWarpSize), image, size, partial.data());
  const std::vector<Span> spans = partial.to_vector();
  return {std::ranges::min(spans, {}, &Span::low).low, std::ranges::max(spans, {}, &Span::high).high};
}

std::vector<Candidate> find_candidates(cuda::Gpu& gpu, const Level* top_hat, const Level* greatest, Index size,
                                       Level threshold) {
  const Buffer<unsigned> count(gpu, 1);
  // Only wide plateaus need a second pass.
  for (Index room = size / 16;;) {
    const Buffer<Candidate> candidates(gpu, room);
    count.fill_bytes(0);
    launch(gpu, list_candidates, grid_for(size), top_hat, greatest, size, threshold, room, candidates.data(),
           count.data());
    const Index found = count.to_vector()[0];
    if (found <= room) return candidates.to_vector(found);
    room = found;
  }
}

}  // namespace

Detection detect_cuda(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan) {
  using namespace ops::gpu;
  const Shape shape = image.shape;
  const Index size = shape.size();
  const cuda::Resident<float> values(gpu, image);
  Detection detection{.quantiser = quantiser_for(gpu.context(), plan, span_of(gpu, values.data(), size), image)};
  const Buffer<Level> raw(gpu, size);
  launch(gpu, quantise, grid_for(size), values.data(), size, detection.quantiser, raw.data());

  const Buffer<Level> top_hat = median_and_blur(gpu, raw.data(), shape, plan.taps);
  const Buffer<Level> ground =
      square_extreme(gpu, square_extreme(gpu, top_hat.data(), shape, plan.ground_radius, Extreme::least).data(), shape,
                     plan.ground_radius, Extreme::greatest);
  const Buffer<Level> sample(gpu, divide_up(size, sample_step(shape)));
  launch(gpu, subtract_ground, grid_for(size), top_hat.data(), ground.data(), size, sample_step(shape), sample.data());
  const std::vector<Level> sampled = sample.to_vector();
  // These two run while the host reads the sample.
  const Buffer<Level> greatest = square_extreme(gpu, top_hat.data(), shape, plan.peak_radius, Extreme::greatest);
  const Buffer<Level> relief = sobel(gpu, top_hat.data(), shape);
  detection.floor = find_floor(plan, sampled);
  const Buffer<std::uint32_t> markers(
      gpu, choose_markers(plan, shape,
                          find_candidates(gpu, top_hat.data(), greatest.data(), size, detection.floor.threshold)));

  const Buffer<std::int32_t> labels(gpu, size);
  launch(gpu, seed, grid_for(shape), nearest_sites(gpu, shape, markers).data(), markers.data(), shape.x, shape.y,
         labels.data());
  watershed(gpu, relief.data(), shape, labels.data());
  detection.sums =
      split_and_measure(gpu, {shape, raw.data(), ground.data(), top_hat.data()}, markers.size(), labels.data());
  detection.labels = cuda::to_result(gpu, labels.data(), shape, image.memory);
  return detection;
}

}  // namespace biokern::gel
