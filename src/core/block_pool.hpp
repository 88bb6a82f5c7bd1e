// Reuse of large memory blocks: fresh pages, pinned ones above all, cost more than the kernels that fill them.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace biokern {

/// Hands out blocks that come back when their last owner lets go. Own it through a shared_ptr.
class BlockPool : public std::enable_shared_from_this<BlockPool> {
 public:
  /// Returns null when there is no room.
  using Acquire = std::byte* (*)(std::size_t bytes);
  using Release = void (*)(std::byte* block);

  BlockPool(Acquire acquire, Release release) : acquire_(acquire), release_(release) {}
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { trim(); }

  /// Null when there is no room, even without the idle blocks.
  [[nodiscard]] std::shared_ptr<std::byte> take(std::size_t bytes);
  /// Releases the idle blocks.
  void trim();

 private:
  void give_back(std::byte* block, std::size_t bytes);

  Acquire acquire_;
  Release release_;
  std::mutex mutex_;
  std::multimap<std::size_t, std::byte*> idle_;
  std::size_t idle_bytes_ = 0;
  std::size_t busy_bytes_ = 0;
  std::size_t most_busy_bytes_ = 0;
};

[[nodiscard]] std::shared_ptr<BlockPool> make_host_pool();

}  // namespace biokern
