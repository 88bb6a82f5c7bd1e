#include "core/cuda/launch.cuh"
#include "strain/cuda/kernels.hpp"
#include "strain/pipeline.hpp"

namespace biokern::strain {
namespace {

template <class Step>
__global__ void each_kernel(Cell size, const __grid_constant__ Step step) {
  const Index i = cuda::thread_index();
  if (i < Index{size.z} * size.x) step(static_cast<int>(i / size.x), static_cast<int>(i % size.x));
}

class CudaEngine {
 public:
  static constexpr bool kLiteral = false;
  template <class T>
  using Array = cuda::Buffer<T>;

  explicit CudaEngine(cuda::Gpu& gpu) : gpu_(gpu) {}
  void activate(Context& context) { gpu_.activate(context); }

  template <class T>
  T* reserve(Array<T>& array, Index size) {
    return gpu::reserve(gpu_, array, size);
  }

  template <class T>
  std::span<const T> fetch(const T* values, Index count) {
    const Index bytes = count * static_cast<Index>(sizeof(T));
    if (fetched_.size() < bytes) fetched_ = Image<std::byte>(gpu_.context(), {bytes}, Memory::pinned);
    gpu_.download(fetched_.data(), values, static_cast<std::size_t>(bytes), Memory::pinned);
    return {reinterpret_cast<const T*>(fetched_.data()), static_cast<std::size_t>(count)};
  }

  template <class Step>
  void each(Cell size, const Step& step) {
    const Index count = Index{size.z} * size.x;
    // Few items spread over all multiprocessors only in small blocks.
    cuda::launch(gpu_, each_kernel<Step>, cuda::grid_for(count, count < 32768 ? 32 : 128), size, step);
  }

  FrameStatistics load(ImageView<const float> frame, Plane plane) {
    if (frame.memory != Memory::device) {
      float* copy = reserve(scratch_, frame.shape.size());
      cuda::upload(gpu_, copy, frame, gpu_.stream());
      frame = {copy, frame.shape};
    }
    FrameStatistics* statistics = reserve(statistics_, 1);
    gpu::load(gpu_, frame.data, frame.row_stride, plane, statistics);
    return fetch(statistics, 1).front();
  }

  void filter(Plane raw, const Band& band, Plane filtered) { each(filtered.padded(), BandPass{raw, band, filtered}); }
  void moments(const Patches& patches, Plane a, Plane b, Moments* moments) {
    each(patches.nodes.count, PatchMoments{patches, a, b, moments});
  }
  void correlate(Plane a, Plane b, const Nodes& nodes, CrossTerms cross, Cell /*search*/) {
    gpu::correlate(gpu_, a, b, nodes, cross, scratch_);
  }
  void fine_norms(Plane b, const Nodes& nodes, Norms norms) { gpu::fine_norms(gpu_, b, nodes, norms, scratch_); }
  void regularise(const Costs& costs, int* labels) { gpu::regularise(gpu_, costs, labels, paths_); }
  void warp(Plane b, Field field, Plane warped) {
    if (weights_.size() == 0) weights_ = cuda::Buffer<float>(gpu_, warp_weights());
    each(warped.padded(), Warp{b, field, weights_.data(), warped});
  }
  void refine(const Match& match, PeakRule rule, Estimate* estimates) { gpu::refine(gpu_, match, rule, estimates); }

 private:
  cuda::Gpu& gpu_;
  Array<float> scratch_;
  Array<float> weights_;
  Array<Cost> paths_;
  Array<FrameStatistics> statistics_;
  Image<std::byte> fetched_;
};

}  // namespace

std::unique_ptr<Tracker> gpu::make_tracker(cuda::Gpu& gpu, const Plan& plan) {
  return std::make_unique<Pipeline<CudaEngine>>(gpu.context(), gpu, plan);
}

}  // namespace biokern::strain
