// Images between the GPU and the host, for the steps that only the host runs.
#pragma once

#include "biokern/core/image.hpp"
#include "core/dispatch.hpp"

namespace biokern::tumor {

/// A dense copy of `image` in `memory`, made through the GPU.
template <class T>
[[nodiscard]] Image<T> copy_through(cuda::Gpu& gpu, ImageView<const T> image, Memory memory);

/// A dense copy of `image` in the host's memory or the GPU's.
template <class T>
[[nodiscard]] Image<T> copy_to(Context& context, ImageView<const T> image, Memory memory) {
  const auto on_host = [&] { return Image<T>::copy_of(image); };
  if (image.memory != Memory::device && memory != Memory::device) return on_host();
  return dispatch(context, {0, Memory::device}, on_host, on_host,
                  [&](auto& gpu) { return copy_through(gpu, image, memory); });
}

}  // namespace biokern::tumor
