#include "core/cuda/buffer.hpp"
#include "core/cuda/launch.cuh"
#include "gel/inputs.hpp"

namespace biokern::gel {
namespace {

__global__ void density_kernel(const float* image, Shape shape, Index stride, float white, float* densities) {
  if (const Index i = cuda::thread_index(); i < shape.size())
    densities[i] = optical_density(image[i / shape.x * stride + i % shape.x], white);
}

__global__ void scale_pixels(float* image, Index size, float factor) {
  if (const Index i = cuda::thread_index(); i < size) image[i] *= factor;
}

}  // namespace

void stage_cuda(cuda::Gpu& gpu, const Image<float>& stored, float sign, Image<float>& image) {
  cuda::upload(gpu, image.data(), stored.view(), gpu.stream());
  // Pinned pixels are read where they are, and their owner may reuse them on return.
  if (stored.memory() != Memory::host) gpu.synchronize();
  if (sign != 1) cuda::launch(gpu, scale_pixels, cuda::grid_for(image.size()), image.data(), image.size(), sign);
}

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
