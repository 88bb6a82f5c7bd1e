// The scores of every query against every target, without a list of the pairs.
#pragma once

#include "align/cuda/uploaded.hpp"
#include "core/cuda/buffer.hpp"

namespace biokern::align::gpu {

class ScoreGrid {
 public:
  [[nodiscard]] static bool suits(const cuda::Gpu& gpu, const Job& job);

  /// Sorts the targets, and uploads the job.
  ScoreGrid(cuda::Gpu& gpu, Job& job);

  /// Queues the kernel, and scores the targets that are too long for it.
  void launch();
  /// Then either gives the job all its scores,
  void deliver();
  /// or fetches only those of `align::shortlist`.
  [[nodiscard]] std::vector<Scored> shortlist(Index keep, Score least);

 private:
  [[nodiscard]] Problem problem() const;
  [[nodiscard]] std::uint32_t index_of_outlier(std::size_t i) const;

  cuda::Gpu& gpu_;
  Job& job_;
  Uploaded sequences_;
  /// Longest first. The targets start with the outliers.
  Pooled<std::uint32_t> query_order_;
  Pooled<std::uint32_t> target_order_;
  std::size_t outliers_ = 0;
  /// Their pairs, query by query.
  std::optional<Job> rest_;
  Pooled<Ticket> host_tickets_;
  Index edge_stride_ = 0;
  Pooled<std::uint32_t> queries_;
  Pooled<std::uint32_t> targets_;
  Pooled<Ticket> tickets_;
  cuda::Buffer<FinishKey> finishes_;
  cuda::Buffer<unsigned> counter_;
};

}  // namespace biokern::align::gpu
