// Typed device memory, and images on their way to and from the GPU.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "biokern/core/image.hpp"
#include "core/cuda/gpu.hpp"

namespace biokern::cuda {

/// Uninitialised device memory from the GPU's pool, allocated and freed in the order of its stream.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Gpu& gpu, Index size) : gpu_(&gpu), size_(size), data_(static_cast<T*>(gpu.allocate(bytes()))) {}
  /// Queues a copy of `values`, on the terms of `Gpu::upload`.
  Buffer(Gpu& gpu, std::span<const T> values, Memory memory = Memory::host)
      : Buffer(gpu, static_cast<Index>(values.size())) {
    gpu.upload(data_, values.data(), {bytes()}, memory, gpu.stream());
  }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(gpu_, other.gpu_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (data_) cudaFreeAsync(data_, gpu_->stream());
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(size_) * sizeof(T); }

  /// Queues setting every byte to `value`.
  void fill_bytes(int value) const {
    if (data_) check(cudaMemsetAsync(data_, value, bytes(), gpu_->stream()));
  }

  /// The first `count` values, once the stream has produced them.
  [[nodiscard]] std::vector<T> to_vector(Index count) const {
    std::vector<T> values(static_cast<std::size_t>(count));
    gpu_->download(values.data(), data_, values.size() * sizeof(T));
    return values;
  }
  [[nodiscard]] std::vector<T> to_vector() const { return to_vector(size_); }

 private:
  Gpu* gpu_ = nullptr;
  Index size_ = 0;
  T* data_ = nullptr;
};

/// Queues a copy of `image`, wherever it lives, into dense device memory.
template <class T>
void upload(Gpu& gpu, T* target, ImageView<const T> image, cudaStream_t stream) {
  const Shape shape = image.shape;
  const bool even_rows = shape.z == 1 || image.slice_stride == image.row_stride * shape.y;
  const Rows rows{static_cast<std::size_t>(shape.x) * sizeof(T), even_rows ? shape.y * shape.z : shape.y,
                  static_cast<std::size_t>(image.row_stride) * sizeof(T)};
  if (!even_rows && image.memory != Memory::device) {
    // A box cut from a host volume: one transfer of its gathered rows beats one for each slice.
    const auto dense = Image<T>::copy_of(image);
    gpu.upload(target, dense.data(), {rows.row_bytes, shape.y * shape.z, rows.row_bytes}, Memory::host, stream);
    return;
  }
  for (Index z = 0; z < (even_rows ? 1 : shape.z); ++z) {
    gpu.upload(target + z * shape.x * shape.y, image.row(0, z), rows, image.memory, stream);
  }
}

/// An input as dense device pixels: the caller's own where they already are so, otherwise a copy.
template <class T>
class Resident {
 public:
  Resident(Gpu& gpu, ImageView<const T> image) : data_(image.data) {
    if (image.memory == Memory::device && image.is_dense()) return;
    copy_ = Buffer<T>(gpu, image.shape.size());
    upload(gpu, copy_.data(), image, gpu.stream());
    data_ = copy_.data();
  }

  [[nodiscard]] const T* data() const { return data_; }

 private:
  const T* data_;
  Buffer<T> copy_;
};

/// Device pixels as a finished result: on the GPU if the input came from there, else in pinned host memory.
template <class T>
[[nodiscard]] Image<T> to_result(Gpu& gpu, const T* pixels, Shape shape, Memory input) {
  Image<T> image(gpu.context(), shape, input == Memory::device ? Memory::device : Memory::pinned);
  gpu.download(image.data(), pixels, static_cast<std::size_t>(shape.size()) * sizeof(T), image.memory());
  return image;
}

}  // namespace biokern::cuda
