// One GPU: its streams, pooled memory and transfers.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <memory>
#include <type_traits>

#include "biokern/core/context.hpp"
#include "biokern/core/geometry.hpp"

namespace biokern {
class BlockPool;
}

namespace biokern::cuda {

/// Throws GpuOutOfMemory or Error unless `status` is success.
void check(cudaError_t status);

/// Owns a CUDA handle.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

[[nodiscard]] Owned<cudaStream_t> make_stream();
[[nodiscard]] Owned<cudaEvent_t> make_event();

/// Rows of bytes, possibly with gaps between them.
struct Rows {
  std::size_t row_bytes = 0;
  Index count = 1;
  std::size_t stride_bytes = 0;
};

class Gpu {
 public:
  /// Throws InvalidInput if GPU `index` is missing or too old.
  explicit Gpu(int index);

  /// Makes this the calling thread's GPU, and takes the threads for staging copies from `context`.
  void activate(Context& context);
  [[nodiscard]] Context& context() const { return *context_; }

  /// Where kernels run and Buffers are allocated and freed.
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  /// For transfers that overlap with kernels; order them with `wait`.
  [[nodiscard]] cudaStream_t copy_stream() const { return copy_stream_.get(); }
  /// Later work on `waiter` starts after all that is now queued on `other`.
  void wait(cudaStream_t waiter, cudaStream_t other);
  /// Blocks until `stream()` is idle, then throws Cancelled if the context was cancelled.
  void synchronize();

  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  /// 90 for compute capability 9.0.
  [[nodiscard]] int capability() const { return capability_; }
  [[nodiscard]] std::size_t shared_bytes_per_block() const { return shared_bytes_per_block_; }
  /// Bytes that can still be allocated. Slow: ask only when planning for large problems.
  [[nodiscard]] std::size_t free_bytes() const;

  /// Queues a copy of `rows` at `source` into dense device memory.
  ///
  /// Ordinary memory is staged through pinned slots by the context's threads, and may be reused on return. Pinned and
  /// device memory must stay as it is until `stream` has done the copy.
  void upload(void* target, const void* source, Rows rows, Memory memory, cudaStream_t stream);
  /// Copies from device memory after the work on `stream()`, and blocks until that is done.
  void download(void* target, const void* source, std::size_t bytes, Memory memory = Memory::host);

  /// Device memory, usable in the order of `stream()`.
  [[nodiscard]] void* allocate(std::size_t bytes);
  /// Pinned or device memory that may outlive this object.
  [[nodiscard]] std::shared_ptr<std::byte> allocate_shared(std::size_t bytes, Memory memory);

 private:
  struct Slot {
    std::shared_ptr<std::byte> bytes;
    Owned<cudaEvent_t> done{nullptr, nullptr};
  };
  /// The next staging slot, once its earlier transfer has finished.
  Slot& next_slot();

  int index_;
  Context* context_ = nullptr;
  int multiprocessors_ = 0;
  int capability_ = 0;
  std::size_t shared_bytes_per_block_ = 0;
  Owned<cudaMemPool_t> pool_{nullptr, nullptr};
  Owned<cudaStream_t> stream_{nullptr, nullptr};
  Owned<cudaStream_t> copy_stream_{nullptr, nullptr};
  Owned<cudaEvent_t> ordering_{nullptr, nullptr};
  std::shared_ptr<BlockPool> pinned_pool_;
  std::shared_ptr<BlockPool> device_pool_;
  std::array<Slot, 3> slots_;
  std::size_t slots_used_ = 0;
};

}  // namespace biokern::cuda
