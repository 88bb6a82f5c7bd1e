#include "gel/best.hpp"
#include "gel/cuda/engine.cuh"

namespace biokern::gel {
namespace {

using cuda::Buffer;
using cuda::grid_for;
using cuda::launch;
using cuda::thread_index;

/// One span for each warp.
__global__ void find_spans(const float* image, Index size, Span* spans) {
  Span span{image[0], image[0]};
  for (Index i = thread_index(); i < size; i += Index{gridDim.x} * blockDim.x) {
    span = {fminf(span.low, image[i]), isfinite(image[i]) ? fmaxf(span.high, image[i]) : INFINITY};
  }
  span = {cuda::warp_reduce(span.low, [](float a, float b) { return fminf(a, b); }),
          cuda::warp_reduce(span.high, [](float a, float b) { return fmaxf(a, b); })};
  if (threadIdx.x % cuda::kWarpSize == 0) spans[thread_index() / cuda::kWarpSize] = span;
}

__global__ void quantise_pixels(const float* image, Index size, Quantiser quantiser, Level* levels) {
  if (const Index i = thread_index(); i < size) levels[i] = quantiser(image[i]);
}

Span span_of(cuda::Gpu& gpu, const float* image, Index size) {
  constexpr Index kWarps = 4096;
  const Buffer<Span> partial(gpu, kWarps);
  launch(gpu, find_spans, grid_for(kWarps * cuda::kWarpSize), image, size, partial.data());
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

Detection gpu::detect_best(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan) {
  return best_with(CudaEngine{gpu, image.shape}, image, plan);
}

std::vector<Model> gpu::fit_heights(cuda::Gpu& gpu, ImageView<const float> image, const std::vector<Model>& models) {
  return fit_with<Freedom::height>(CudaEngine{gpu, image.shape}, cuda::Resident<float>(gpu, image).data(), models);
}

}  // namespace biokern::gel
