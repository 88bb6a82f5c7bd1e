// The GPU's own steps of the tracker; pipeline.hpp says what each does. They queue work and return.
#pragma once

#include "core/cuda/buffer.hpp"
#include "strain/search.hpp"

namespace biokern::strain::gpu {

/// Device memory that only grows.
template <class T>
T* reserve(cuda::Gpu& gpu, cuda::Buffer<T>& array, Index size) {
  if (array.size() < size) array = cuda::Buffer<T>(gpu, size);
  return array.data();
}

/// `frame` is on the GPU, with `stride` samples from row to row.
void load(cuda::Gpu& gpu, const float* frame, Index stride, Plane plane, FrameStatistics* statistics);
void correlate(cuda::Gpu& gpu, Plane a, Plane b, const Nodes& nodes, CrossTerms cross, cuda::Buffer<float>& scratch);
void fine_norms(cuda::Gpu& gpu, Plane b, const Nodes& nodes, Norms norms, cuda::Buffer<float>& scratch);
void regularise(cuda::Gpu& gpu, const Costs& costs, int* labels, cuda::Buffer<Cost>& scratch);
void refine(cuda::Gpu& gpu, const Match& match, PeakRule rule, Estimate* estimates);

}  // namespace biokern::strain::gpu
