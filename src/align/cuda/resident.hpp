// A job in GPU memory.
#pragma once

#include "align/cuda/plan.hpp"
#include "align/cuda/uploaded.hpp"
#include "core/cuda/buffer.hpp"

namespace biokern::align::gpu {

/// Answers the job's pending pairs, long ones within bands.
void align_listed(cuda::Gpu& gpu, Job& job, const Uploaded& sequences);

class Resident {
 public:
  /// Plans the job's pending pairs, which it reorders, and uploads them. `bands` is as for `make_plan`.
  Resident(cuda::Gpu& gpu, Job& job, const Uploaded& sequences, std::span<const Band> bands = {});

  /// Fills and traces every pair. With `deliver`, the answers go to the job; without, they stay on the GPU.
  void run(bool deliver);

 private:
  /// The pairs from `first`, with a fresh counter.
  [[nodiscard]] Problem problem(Index first) const;
  /// Returns the end of the pairs that it took.
  Index run_pipelines(Index first, bool deliver);
  void run_wave(const Wave& wave, bool deliver);
  void walk_on_host(const Wave& wave, const cuda::Buffer<std::uint32_t>& directions);

  cuda::Gpu& gpu_;
  Job& job_;
  Uploaded sequences_;
  Plan plan_;
  Pooled<Pair> pairs_;
  Pooled<Ticket> tickets_;
  cuda::Buffer<FinishKey> finishes_;
  /// The next ticket, and the number of runs.
  cuda::Buffer<unsigned> counters_;
};

}  // namespace biokern::align::gpu
