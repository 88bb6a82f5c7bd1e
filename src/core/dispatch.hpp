// Choosing the back end for one computation.
#pragma once

#include <type_traits>

#include "biokern/core/context.hpp"
#include "biokern/core/error.hpp"

namespace biokern {

namespace cuda {
class Gpu;
}

/// What the automatic choice needs to know about a computation.
struct Work {
  /// A rough estimate for the `cpu` back end on one thread.
  double cpu_seconds = 0;
  /// Where the input lives. Input on the GPU is always processed there.
  Memory input = Memory::host;
};

/// The context's GPU, started if need be and made current. Throws InvalidInput if there is none.
[[nodiscard]] cuda::Gpu& gpu_of(Context& context);
/// `Context::allocate` for pinned and device memory.
[[nodiscard]] std::shared_ptr<std::byte> allocate_for_gpu(Context& context, std::size_t bytes, Memory memory);

/// The back end that `work` should run on, never `automatic`; recorded as the context's used device.
[[nodiscard]] Backend choose_backend(Context& context, Work work);
/// After the GPU ran out of memory: true, with a warning, if the work may move to the CPU.
[[nodiscard]] bool fall_back_to_cpu(Context& context, Work work);

/// Runs one of three implementations and returns its result.
///
/// `on_cuda` must be generic, `[&](auto& gpu) { ... }`, so that a build without CUDA never refers to what it calls.
template <class OnReference, class OnCpu, class OnCuda>
std::invoke_result_t<OnCpu> dispatch(Context& context, Work work, OnReference on_reference, OnCpu on_cpu,
                                     [[maybe_unused]] OnCuda on_cuda) {
  const Backend backend = choose_backend(context, work);
  if (backend == Backend::reference) return on_reference();
#ifdef BIOKERN_WITH_CUDA
  if (backend == Backend::cuda) {
    try {
      return on_cuda(gpu_of(context));
    } catch (const GpuOutOfMemory&) {
      if (!fall_back_to_cpu(context, work)) throw;
    }
  }
#endif
  return on_cpu();
}

}  // namespace biokern
