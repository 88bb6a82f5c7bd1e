// Pixels for the steps that run on the host, wherever the caller keeps them.
#pragma once

#include "biokern/core/image.hpp"

#ifdef BIOKERN_WITH_CUDA
#include "core/cuda/buffer.hpp"
#include "core/dispatch.hpp"
#endif

namespace biokern {

/// A dense copy of `image` in host memory.
template <class T>
[[nodiscard]] Image<T> host_copy([[maybe_unused]] Context& context, ImageView<const T> image) {
#ifdef BIOKERN_WITH_CUDA
  if (image.memory == Memory::device) {
    cuda::Gpu& gpu = gpu_of(context);
    Image<T> copy = cuda::to_result(gpu, cuda::Resident<T>(gpu, image).data(), image.shape, Memory::host);
    copy.spacing_mm = image.spacing_mm;
    return copy;
  }
#endif
  return Image<T>::copy_of(image);
}

/// `image` itself if it is on the host, else a copy that `owner` keeps.
template <class T>
[[nodiscard]] ImageView<const T> on_host(Context& context, ImageView<const T> image, Image<T>& owner) {
  if (image.memory != Memory::device) return image;
  owner = host_copy(context, image);
  return owner;
}

/// An image that shares the pixels of `image` if those are on the host, else a copy.
template <class T>
[[nodiscard]] Image<T> on_host(Context& context, const Image<T>& image) {
  if (image.memory() == Memory::device) return host_copy<T>(context, image);
  Image<T> shared(image.storage(), image.shape(), image.memory());
  shared.spacing_mm = image.spacing_mm;
  return shared;
}

}  // namespace biokern
