// gpu.hpp for a build without CUDA.
#include "core/fail.hpp"
#include "python/src/gpu.hpp"

#ifndef BIOKERN_WITH_CUDA

namespace biokern::python {

std::uintptr_t stream_handle(Context& /*context*/) { refuse("this biokern was built without CUDA"); }
void finish_gpu_work(Context& /*context*/) {}
void finish_all_gpu_work(int /*index*/) noexcept {}

std::shared_ptr<std::byte> convert_on_gpu(Context& context, const Strided& /*source*/, Element /*element*/) {
  return context.allocate(0, Memory::device);
}

std::shared_ptr<std::byte> upload(Context& context, const void* /*source*/, std::size_t bytes) {
  return context.allocate(bytes, Memory::device);
}

}  // namespace biokern::python

#endif
