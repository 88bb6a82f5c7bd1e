#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "core/cuda/launch.cuh"
#include "core/dispatch.hpp"
#include "python/src/gpu.hpp"

namespace biokern::python {
namespace {

// DLPack's type codes.
constexpr int kInt = 0;
constexpr int kUnsigned = 1;
constexpr int kFloat = 2;
constexpr int kBrainFloat = 4;
constexpr int kBool = 6;

template <class From, class To>
__global__ void convert_kernel(Strided source, Index count, To* target, int* inexact) {
  const Index i = cuda::thread_index();
  if (i >= count) return;
  Index offset = 0;
  Index rest = i;
  for (int axis = 3; axis >= 0; --axis) {
    offset += rest % source.shape[axis] * source.strides[axis];
    rest /= source.shape[axis];
  }
  using Wide = std::conditional_t<sizeof(From) <= 2, float, From>;  // Exact for all of these.
  const auto value = static_cast<Wide>(static_cast<const From*>(source.data)[offset]);
  target[i] = static_cast<To>(value);
  if (std::is_integral_v<To> && static_cast<double>(target[i]) != static_cast<double>(value)) *inexact = 1;
}

template <class To>
auto kernel_for(int code, int bits) {
  using Kernel = void (*)(Strided, Index, To*, int*);
  const std::tuple<int, int, Kernel> kernels[] = {{kBool, 8, convert_kernel<std::uint8_t, To>},
                                                  {kUnsigned, 8, convert_kernel<std::uint8_t, To>},
                                                  {kUnsigned, 16, convert_kernel<std::uint16_t, To>},
                                                  {kUnsigned, 32, convert_kernel<std::uint32_t, To>},
                                                  {kUnsigned, 64, convert_kernel<std::uint64_t, To>},
                                                  {kInt, 8, convert_kernel<std::int8_t, To>},
                                                  {kInt, 16, convert_kernel<std::int16_t, To>},
                                                  {kInt, 32, convert_kernel<std::int32_t, To>},
                                                  {kInt, 64, convert_kernel<std::int64_t, To>},
                                                  {kFloat, 16, convert_kernel<__half, To>},
                                                  {kFloat, 32, convert_kernel<float, To>},
                                                  {kFloat, 64, convert_kernel<double, To>},
                                                  {kBrainFloat, 16, convert_kernel<__nv_bfloat16, To>}};
  for (const auto& [own_code, own_bits, kernel] : kernels) {
    if (own_code == code && own_bits == bits) return kernel;
  }
  throw InvalidInput("a GPU array must hold booleans, integers or real numbers of 16 bits or more");
}

template <class To>
std::shared_ptr<std::byte> convert(Context& context, const Strided& source) {
  cuda::Gpu& gpu = gpu_of(context);
  const Index count = source.shape[0] * source.shape[1] * source.shape[2] * source.shape[3];
  const auto target = context.allocate(count * sizeof(To), Memory::device);
  Image<int> inexact(context, {1}, Memory::pinned);
  inexact[0] = 0;
  cuda::launch(gpu, kernel_for<To>(source.code, source.bits), cuda::grid_for(count), source, count,
               reinterpret_cast<To*>(target.get()), inexact.data());
  gpu.synchronize();
  return inexact[0] == 0 ? target : nullptr;
}

}  // namespace

std::uintptr_t stream_handle(Context& context) { return reinterpret_cast<std::uintptr_t>(gpu_of(context).stream()); }

void finish_gpu_work(Context& context) {
  const cuda::Gpu& gpu = gpu_of(context);
  cuda::check(cudaStreamSynchronize(gpu.copy_stream()));
  cuda::check(cudaStreamSynchronize(gpu.stream()));
}

void finish_all_gpu_work(int index) noexcept {
  int current = index;
  cudaGetDevice(&current);
  cudaSetDevice(index);
  cudaDeviceSynchronize();
  cudaSetDevice(current);
}

std::shared_ptr<std::byte> convert_on_gpu(Context& context, const Strided& source, Element element) {
  if (element == Element::f32) return convert<float>(context, source);
  return element == Element::u8 ? convert<std::uint8_t>(context, source) : convert<std::int32_t>(context, source);
}

std::shared_ptr<std::byte> upload(Context& context, const void* source, std::size_t bytes) {
  cuda::Gpu& gpu = gpu_of(context);
  auto target = context.allocate(bytes, Memory::device);
  gpu.upload(target.get(), source, {bytes}, Memory::host, gpu.stream());
  gpu.synchronize();
  return target;
}

}  // namespace biokern::python
