#include "tumor/transfer.hpp"

#include "biokern/tumor.hpp"
#include "core/cuda/buffer.hpp"

namespace biokern::tumor {

template <class T>
Image<T> copy_through(cuda::Gpu& gpu, ImageView<const T> image, Memory memory) {
  Image<T> copy = cuda::to_result(gpu, cuda::Resident<T>(gpu, image).data(), image.shape, memory);
  copy.spacing_mm = image.spacing_mm;
  return copy;
}

template Image<float> copy_through(cuda::Gpu&, ImageView<const float>, Memory);
template Image<Seed> copy_through(cuda::Gpu&, ImageView<const Seed>, Memory);
template Image<std::uint8_t> copy_through(cuda::Gpu&, ImageView<const std::uint8_t>, Memory);
template Image<std::int32_t> copy_through(cuda::Gpu&, ImageView<const std::int32_t>, Memory);

}  // namespace biokern::tumor
