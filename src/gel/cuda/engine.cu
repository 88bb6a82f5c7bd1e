#include "gel/best.hpp"
#include "gel/cuda/engine.cuh"
#include "gel/inputs.hpp"

namespace biokern::gel {
namespace {

using cuda::Buffer;
using cuda::grid_for;
using cuda::launch;
using cuda::thread_index;

/// One span for each block of 32 warps.
__global__ void find_spans(const float* image, Index size, Span* spans) {
  __shared__ float lows[cuda::kWarpSize];
  __shared__ float highs[cuda::kWarpSize];
  const auto join = [](Span own) {
    return Span{cuda::warp_reduce(own.low, [](float a, float b) { return fminf(a, b); }),
                cuda::warp_reduce(own.high, [](float a, float b) { return fmaxf(a, b); })};
  };
  Span span{image[0], image[0]};
  for (Index i = thread_index(); i < size; i += Index{gridDim.x} * blockDim.x) {
    span = {fminf(span.low, image[i]), isfinite(image[i]) ? fmaxf(span.high, image[i]) : INFINITY};
  }
  span = join(span);
  if (threadIdx.x % cuda::kWarpSize == 0) {
    lows[threadIdx.x / cuda::kWarpSize] = span.low;
    highs[threadIdx.x / cuda::kWarpSize] = span.high;
  }
  __syncthreads();
  span = join({lows[threadIdx.x % cuda::kWarpSize], highs[threadIdx.x % cuda::kWarpSize]});
  if (threadIdx.x == 0) spans[blockIdx.x] = span;
}

__global__ void quantise_pixels(const float* image, Index size, Quantiser quantiser, Level* levels) {
  if (const Index i = thread_index(); i < size) levels[i] = quantiser(image[i]);
}

Span span_of(cuda::Gpu& gpu, const float* image, Index size) {
  const Buffer<Span> partial(gpu, 256);
  launch(gpu, find_spans, {256, cuda::kWarpSize * cuda::kWarpSize}, image, size, partial.data());
  const std::vector<Span> spans = partial.to_vector();
  return {std::ranges::min(spans, {}, &Span::low).low, std::ranges::max(spans, {}, &Span::high).high};
}

}  // namespace

Buffer<Level> CudaEngine::quantise(ImageView<const float> image, const Plan& plan, Quantiser& quantiser) const {
  const cuda::Resident<float> values(gpu, image);
  quantiser = quantiser_for(gpu.context(), plan, span_of(gpu, values.data(), shape.size()), image);
  Buffer<Level> raw(gpu, shape.size());
  launch(gpu, quantise_pixels, grid_for(shape.size()), values.data(), shape.size(), quantiser, raw.data());
  return raw;
}

Image<Level> binned_levels_cuda(cuda::Gpu& gpu, ImageView<const float> image, Index factor) {
  const Buffer<float> small = ops::gpu::binned(gpu, image, factor);
  const Span span = span_of(gpu, small.data(), small.size());
  if (span.gain() == 0) return {};
  const Buffer<Level> levels(gpu, small.size());
  launch(gpu, quantise_pixels, grid_for(small.size()), small.data(), small.size(), Quantiser{span.low, span.gain()},
         levels.data());
  return cuda::to_result(gpu, levels.data(), {image.shape.x / factor, image.shape.y / factor}, Memory::host);
}

Detection gpu::detect_best(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan) {
  return best_with(CudaEngine{gpu, image.shape}, image, plan);
}

}  // namespace biokern::gel
