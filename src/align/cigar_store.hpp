// The CIGARs of a job. A vector for each pair would cost more to make and free than the GPU takes to trace it.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "align/pooled.hpp"
#include "biokern/align.hpp"

namespace biokern::align {

/// Threads may give different pairs their CIGARs at once. Each pair must get one before it is read.
class CigarStore {
 public:
  CigarStore(Context& context, std::size_t pairs);

  /// Keeps a copy of `cigar`.
  void copy(std::size_t pair, CigarView cigar);
  /// Keeps `runs` alive, so that `refer` can name parts of them.
  void adopt(const Pooled<Run>& runs);
  void refer(std::size_t pair, CigarView cigar) { views_[pair] = cigar; }

  [[nodiscard]] std::span<const CigarView> views() const { return views_; }

 private:
  struct Block {
    explicit Block(Pooled<Run> memory) : runs(std::move(memory)) {}

    Pooled<Run> runs;
    std::atomic<std::size_t> used = 0;
  };

  /// Only until the job ends.
  Context* context_;
  Pooled<CigarView> views_;
  std::mutex mutex_;
  std::deque<Block> blocks_;
  /// The block that copies go to.
  std::atomic<Block*> open_;
};

}  // namespace biokern::align
