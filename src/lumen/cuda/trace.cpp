// Batches of frames on the GPU. While one is traced, the next is read and sent, and the one before is handed on.
#include <utility>

#include "core/parallel.hpp"
#include "lumen/backends.hpp"
#include "lumen/cpu/kernels.hpp"
#include "lumen/cuda/kernels.hpp"
#include "lumen/reference/path.hpp"

namespace biokern::lumen {
namespace {

bool is_resident(const Pullback& pullback) {
  return !pullback.read && pullback.bytes.memory == Memory::device && pullback.bytes.is_dense();
}

/// Frames that the GPU cannot fetch itself pass through the host's threads, which leave only the field, in grey.
bool is_packed(const Pullback& pullback) { return pullback.read || pullback.bytes.memory == Memory::host; }

class Packer {
 public:
  void pack(Context& context, const Job& job, Index frame, Byte* target) {
    const Shape shape{job.pullback.shape.x, job.pullback.shape.y};
    const Byte* pixels = host_frame(context, job.pullback, frame, input_);
    if (job.pullback.channels == 3) {
      if (grey_.size() == 0) std::ranges::fill(grey_ = Image<Byte>(context, shape), 0);
      cpu::to_grey(pixels, job.columns, job.overlay, grey_);
      pixels = grey_.data();
    }
    for (Index y = 0; y < shape.y; ++y)
      target = std::copy_n(pixels + y * shape.x + job.columns[y].begin, job.columns[y].size(), target);
  }

 private:
  Image<Byte> input_;
  Image<Byte> grey_;
};

class Batches {
 public:
  Batches(cuda::Gpu& gpu, const Job& job, Index size) : gpu_(gpu), job_(job), size_(size) {
    const Index bytes = is_packed_ ? map_.frame_size : frame_bytes(job.pullback);
    for (Slot& slot : slots_) {
      if (!is_resident(job.pullback)) slot.input = cuda::Buffer<Byte>(gpu, size * bytes);
      if (is_packed_) slot.staged = Image<Byte>(gpu.context(), {bytes, size}, Memory::pinned);
      slot.roles = Image<Cost>(gpu.context(), {kRays, size}, Memory::pinned);
      slot.traces = Image<Trace>(gpu.context(), {size}, Memory::pinned);
    }
    gpu.wait(gpu.copy_stream(), gpu.stream());
  }
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  /// After a failure too, no transfer may outlive its memory.
  ~Batches() {
    cudaStreamSynchronize(gpu_.copy_stream());
    cudaStreamSynchronize(gpu_.stream());
  }

  void run(TraceSink sink) {
    const Index count = divide_up(job_.pullback.shape.z, size_);
    for (Index batch = 0; batch < count + kSlots; ++batch) {
      Slot& slot = slots_[batch % kSlots];
      if (batch >= kSlots) cuda::check(cudaEventSynchronize(slot.done.get()));
      const Index total = job_.pullback.shape.z;
      const Range traced =
          std::exchange(slot.frames, {std::min(batch * size_, total), std::min((batch + 1) * size_, total)});
      // One loop for both, since threads wait for each other at its end.
      const Index packed = is_packed_ ? slot.frames.size() : 0;
      parallel_tasks(gpu_.context(), packed + traced.size(), [&](Index i, int worker) {
        if (i >= packed) return sink(traced.begin + i - packed, slot.traces[i - packed]);
        packers_[worker].pack(gpu_.context(), job_, slot.frames.begin + i, slot.staged.row(i));
      });
      if (batch < count) trace(slot, send(slot));
    }
  }

 private:
  static constexpr Index kSlots = 3;

  struct Slot {
    Range frames{0, 0};
    Image<Byte> staged;
    cuda::Buffer<Byte> input;
    Image<Cost> roles;
    Image<Trace> traces;
    cuda::Owned<cudaEvent_t> done = cuda::make_event();
  };

  /// The slot's frames in device memory, for the work that is queued next.
  const Byte* send(Slot& slot) {
    const Pullback& pullback = job_.pullback;
    if (is_resident(pullback)) return pullback.bytes.row(0, slot.frames.begin);
    const ImageView<const Byte> frames =
        is_packed_
            ? ImageView<const Byte>(slot.staged.data(), {map_.frame_size, slot.frames.size()}, {}, Memory::pinned)
            : pullback.bytes.slices(slot.frames);
    cuda::upload(gpu_, slot.input.data(), frames, gpu_.copy_stream());
    gpu_.wait(gpu_.stream(), gpu_.copy_stream());
    return slot.input.data();
  }

  void trace(Slot& slot, const Byte* pixels) {
    const Rules& rules = job_.rules;
    const Shape frames{job_.pullback.shape.x, job_.pullback.shape.y, slot.frames.size()};
    for (Index i = 0; i < frames.z; ++i) job_.fill_roles(slot.frames.begin + i, slot.roles.row(i));
    gpu::copy_roles(gpu_, slot.roles.data(), frames.z * kRays, roles_.data());
    if (grey_.size() > 0) {
      gpu::to_grey(gpu_, pixels, frames, job_.overlay, grey_.data() + frames.size(), grey_.data());
      pixels = grey_.data();
    }
    Byte* polar = images_.data();
    Byte* blurred = polar + samples_;
    const gpu::Rays rays{rules,
                         static_cast<int>(frames.z),
                         blurred,
                         rules.is_paper ? blurred : blurred + samples_,
                         costs_.data(),
                         roles_.data(),
                         brightness_.data(),
                         histograms_.data(),
                         traces_.data()};
    gpu::to_polar(gpu_, map_, pixels, frames.z, polar);
    gpu::edge_costs(gpu_, polar, rays);
    gpu::closed_paths(gpu_, rules, kRays, rays.frames, rays.costs, rays.roles, origins_.data(), paths_.data());
    gpu::probe_rays(gpu_, rays, paths_.data());
    if (job_.finds_echoes) gpu::find_echoes(gpu_, rays);
    cuda::check(cudaMemcpyAsync(slot.traces.data(), rays.traces, sizeof(Trace) * static_cast<std::size_t>(frames.z),
                                cudaMemcpyDeviceToHost, gpu_.stream()));
    cuda::check(cudaEventRecord(slot.done.get(), gpu_.stream()));
  }

  cuda::Gpu& gpu_;
  const Job& job_;
  Index size_;
  Index samples_ = size_ * kRays * job_.rules.radii;
  bool is_packed_ = is_packed(job_.pullback);
  gpu::DeviceMap map_{gpu_, job_.map, is_packed_ ? job_.columns : std::span<const Range>()};
  std::vector<Packer> packers_{static_cast<std::size_t>(gpu_.context().threads())};
  std::array<Slot, kSlots> slots_;
  cuda::Buffer<Byte> grey_{
      gpu_, job_.pullback.channels == 3 && !is_packed_ ? 2 * size_ * job_.pullback.shape.x * job_.pullback.shape.y : 0};
  cuda::Buffer<Byte> images_{gpu_, 3 * samples_};
  cuda::Buffer<Cost> costs_{gpu_, samples_};
  cuda::Buffer<Cost> origins_{gpu_, size_ * (path_rows(kRays) + 1) * job_.rules.radii};
  cuda::Buffer<Cost> roles_{gpu_, size_ * kRays};
  cuda::Buffer<int> brightness_{gpu_, size_ * kRays};
  cuda::Buffer<int> paths_{gpu_, size_ * kRays};
  cuda::Buffer<int> histograms_{gpu_, size_ * 256};
  cuda::Buffer<Trace> traces_{gpu_, size_};
};

}  // namespace

void gpu::trace(cuda::Gpu& gpu, const Job& job, TraceSink sink) {
  // A batch's paths take as long however few they are, so batches are large: most of all where nothing has to be sent.
  // Reading is slower than the paths, so not for that.
  const Index scale = is_resident(job.pullback) ? 8 : 1;
  const Index bytes = Index{job.pullback.read ? 16 : 64} << 20;
  const Index most = scale * std::clamp<Index>(bytes / (job.pullback.shape.x * job.pullback.shape.y), 1, 48);
  const Index frames = job.pullback.shape.z;
  Batches(gpu, job, divide_up(frames, divide_up(frames, most))).run(sink);
}

}  // namespace biokern::lumen
