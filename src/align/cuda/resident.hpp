// A job in GPU memory.
#pragma once

#include "align/cuda/plan.hpp"
#include "core/cuda/buffer.hpp"

namespace biokern::align::gpu {

class Resident {
 public:
  /// Plans the job's pending pairs, which it reorders, and uploads them.
  Resident(cuda::Gpu& gpu, Job& job);

  /// Fills and traces every pair. With `deliver`, the answers go to the job; without, they stay on the GPU.
  void run(bool deliver);

 private:
  struct Sequences {
    Sequences(cuda::Gpu& gpu, const Encoded& encoded);
    [[nodiscard]] DeviceSequences view() const { return {codes.data(), starts.data(), lengths.data()}; }

    cuda::Buffer<Code> codes;
    cuda::Buffer<Index> starts;
    cuda::Buffer<int> lengths;
  };

  /// The pairs from `first`, with a fresh counter.
  [[nodiscard]] Problem problem(Index first) const;
  /// Returns the end of the pairs that it took.
  Index run_pipelines(Index first, bool deliver);
  void run_wave(const Wave& wave, bool deliver);

  cuda::Gpu& gpu_;
  Job& job_;
  Sequences queries_;
  Sequences targets_;
  Plan plan_;
  cuda::Buffer<Pair> pairs_;
  cuda::Buffer<Ticket> tickets_;
  cuda::Buffer<std::uint32_t> run_ends_;
  cuda::Buffer<RunRange> run_ranges_;
  cuda::Buffer<FinishKey> finishes_;
  /// The next ticket, and the number of runs.
  cuda::Buffer<unsigned> counters_;
};

}  // namespace biokern::align::gpu
