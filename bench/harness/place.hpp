// Inputs in the memory that a GPU row starts from.
#pragma once

#include "biokern/core.hpp"
#include "core/dispatch.hpp"
#ifdef BIOKERN_WITH_CUDA
#include "core/cuda/gpu.hpp"
#endif

namespace biokern::bench {

/// A copy of host pixels in pinned or device memory.
template <class T>
[[nodiscard]] Image<T> placed_in(Memory memory, Context& context, ImageView<const T> image) {
  Image<T> copy(context, image.shape, memory);
  copy.spacing_mm = image.spacing_mm;
#ifdef BIOKERN_WITH_CUDA
  const auto dense = Image<T>::copy_of(image);
  cuda::check(
      cudaMemcpy(copy.data(), dense.data(), static_cast<std::size_t>(dense.size()) * sizeof(T), cudaMemcpyDefault));
  cuda::check(cudaDeviceSynchronize());
#endif
  return copy;
}

}  // namespace biokern::bench
