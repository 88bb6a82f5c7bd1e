// A thread's working memory.
#pragma once

#include <bit>
#include <memory>
#include <vector>

#include "align/walk.hpp"
#include "biokern/core/context.hpp"

namespace biokern::align::cpu {

/// Aligned, uninitialised memory from the context's pool, kept from one pair to the next.
class Block {
 public:
  /// Earlier contents are lost if the block has to grow.
  template <class T>
  [[nodiscard]] T* reserve(Context& context, Index count) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    if (bytes > capacity_) {
      storage_.reset();
      // Pages that are never touched cost nothing, whereas each new block has to fault its own in.
      capacity_ = 0;
      storage_ = context.allocate(std::bit_ceil(bytes));
      capacity_ = std::bit_ceil(bytes);
    }
    return reinterpret_cast<T*>(storage_.get());
  }

 private:
  std::shared_ptr<std::byte> storage_;
  std::size_t capacity_ = 0;
};

struct Scratch {
  Context* context;
  Block cells;
  Block directions;
  Block runs;
  /// The wavefront's, by cost.
  std::vector<const int*> fronts;

  /// The end of room for the runs of a Walk over that many letters.
  [[nodiscard]] Run* runs_end(Index letters) { return runs.reserve<Run>(*context, letters) + letters; }
};

}  // namespace biokern::align::cpu
