#include "core/cuda/probe.hpp"

namespace biokern::cuda {
namespace {

__global__ void do_nothing() {}

}  // namespace

bool has_kernels() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, do_nothing);
  cudaGetLastError();
  return status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction &&
         status != cudaErrorUnsupportedPtxVersion;
}

}  // namespace biokern::cuda
