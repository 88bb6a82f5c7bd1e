#include "core/cuda/gpu.hpp"
#include "core/cuda/launch.cuh"
#include "gel/inputs.hpp"

namespace biokern::gel {
namespace {

__global__ void density_kernel(const float* image, Shape shape, Index stride, float white, float* densities) {
  if (const Index i = cuda::thread_index(); i < shape.size())
    densities[i] = optical_density(image[i / shape.x * stride + i % shape.x], white);
}

}  // namespace

Image<float> optical_densities_cuda(cuda::Gpu& gpu, ImageView<const float> image, float white) {
  Image<float> densities(gpu.context(), image.shape, Memory::device);
  cuda::launch(gpu, density_kernel, cuda::grid_for(densities.size()), image.data, image.shape, image.row_stride, white,
               densities.data());
  return densities;
}

Image<std::int32_t> embedded_cuda(cuda::Gpu& gpu, const Image<std::int32_t>& part, const Box& region, Shape shape) {
  Image<std::int32_t> labels(gpu.context(), shape, Memory::device);
  const auto bytes = [](Index count) { return count * sizeof(std::int32_t); };
  cuda::check(cudaMemsetAsync(labels.data(), 0, bytes(labels.size()), gpu.stream()));
  cuda::check(cudaMemcpy2DAsync(labels.row(region.y.begin) + region.x.begin, bytes(shape.x), part.data(),
                                bytes(region.x.size()), bytes(region.x.size()), region.y.size(),
                                cudaMemcpyDeviceToDevice, gpu.stream()));
  gpu.synchronize();
  return labels;
}

}  // namespace biokern::gel
