// Every pass over the pixels runs on the GPU. The host sees the span, a sample of the top-hat, and the candidates.
#include "core/cuda/launch.cuh"
#include "gel/backends.hpp"
#include "gel/cuda/engine.cuh"
#include "gel/cuda/split.hpp"
#include "ops/cuda/planes.hpp"

namespace biokern::gel {
namespace {

using cuda::Buffer;
using cuda::grid_for;
using cuda::launch;
using cuda::thread_index;
using ops::Extreme;

/// Turns `smooth` into the top-hat, and samples it.
__global__ void subtract_ground(Level* smooth, const Level* ground, Index size, unsigned step, Level* sample) {
  const auto i = static_cast<unsigned>(thread_index());
  if (i >= size) return;
  smooth[i] -= ground[i];
  if (i % step == 0) sample[i / step] = smooth[i];
}

__global__ void seed(const ops::Claim* claims, const std::uint32_t* markers, int width, int height,
                     std::int32_t* labels) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) labels[Index{y} * width + x] = seed_label(claims, markers, width, height, x, y);
}

std::vector<Candidate> find_candidates(const CudaEngine& engine, const Level* top_hat, const Level* greatest,
                                       Level threshold) {
  return engine.collect([=] BIOKERN_LAMBDA(Index i) { return top_hat[i] > threshold; },
                        [=] BIOKERN_LAMBDA(std::uint32_t i) { return top_hat[i] == greatest[i]; }, top_hat);
}

}  // namespace

Detection gpu::detect_paper(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan) {
  using namespace ops::gpu;
  const Shape shape = image.shape;
  const Index size = shape.size();
  const CudaEngine engine{gpu, shape};
  Detection detection;
  const Buffer<Level> raw = engine.quantise(image, plan, detection.quantiser);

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
      gpu,
      choose_markers(plan, shape, find_candidates(engine, top_hat.data(), greatest.data(), detection.floor.threshold)));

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
