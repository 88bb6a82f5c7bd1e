// A job's arrays where the GPU can read them.
#pragma once

#include <exception>

#include "align/cuda/kernels.hpp"

namespace biokern::align::gpu {

/// Queues a copy beside the running kernels, which later ones wait for. It must outlive them, as must pinned `values`.
template <class T>
[[nodiscard]] Pooled<T> upload(cuda::Gpu& gpu, const Pooled<T>& values, Memory memory) {
  // A few values cost less to read over the bus than to copy.
  constexpr std::size_t kMostInPlace = 256;
  constexpr std::size_t kLeastOverlapped = 1 << 16;
  if (values.empty() || (memory == Memory::pinned && sizeof(T) > 1 && values.size_bytes() <= kMostInPlace))
    return values;
  const Pooled<T> copy(gpu.context(), values.size(), Memory::device);
  const bool overlaps = values.size_bytes() >= kLeastOverlapped;
  gpu.upload(copy.data(), values.data(), {values.size_bytes()}, memory, overlaps ? gpu.copy_stream() : gpu.stream());
  if (overlaps) gpu.wait(gpu.stream(), gpu.copy_stream());
  return copy;
}

/// Queues a copy into pinned memory, which is whole once the stream has come that far.
template <class T>
[[nodiscard]] Pooled<T> fetch(cuda::Gpu& gpu, const T* source, Index count) {
  Pooled<T> copy(gpu.context(), std::max<Index>(count, 1), Memory::pinned);
  if (count > 0) cuda::check(cudaMemcpyAsync(copy.data(), source, count * sizeof(T), cudaMemcpyDefault, gpu.stream()));
  copy.shrink(count);
  return copy;
}

struct UploadedSide {
  UploadedSide(cuda::Gpu& gpu, const Encoded& encoded)
      : codes(upload(gpu, encoded.storage, encoded.memory)),
        starts(upload(gpu, encoded.starts, encoded.memory)),
        lengths(upload(gpu, encoded.lengths, encoded.memory)) {}

  [[nodiscard]] DeviceSequences view() const { return {codes.data(), starts.data(), lengths.data()}; }

  Pooled<Code> codes;
  Pooled<Index> starts;
  Pooled<int> lengths;
};

/// Copies share their memory.
struct Uploaded {
  Uploaded(cuda::Gpu& gpu, const Job& job)
      : stream(gpu.stream()), queries(gpu, job.queries), targets(gpu, job.targets) {}
  Uploaded(const Uploaded&) = default;
  Uploaded& operator=(const Uploaded&) = default;
  /// After a failure kernels may still be reading memory that the next job would take.
  ~Uploaded() {
    if (std::uncaught_exceptions() > 0) cudaStreamSynchronize(stream);
  }

  cudaStream_t stream;
  UploadedSide queries;
  UploadedSide targets;
};

}  // namespace biokern::align::gpu
