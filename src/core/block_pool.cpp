#include "core/block_pool.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "biokern/core/context.hpp"

namespace biokern {
namespace {

std::byte* acquire_host(std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const bool huge = bytes >= kHugePage;
  void* block = nullptr;
  if (posix_memalign(&block, huge ? kHugePage : 64, std::max<std::size_t>(bytes, 1)) != 0) return nullptr;
  if (huge) madvise(block, bytes, MADV_HUGEPAGE);  // One page fault in place of 512.
  return static_cast<std::byte*>(block);
}

void release_host(std::byte* block) { std::free(block); }

}  // namespace

std::shared_ptr<std::byte> BlockPool::take(std::size_t bytes) {
  const std::size_t wanted = bytes;
  std::byte* block = nullptr;
  {
    const std::scoped_lock lock(mutex_);
    const auto fit = idle_.lower_bound(bytes);
    if (fit != idle_.end() && fit->first <= bytes + bytes / 2) {
      bytes = fit->first;
      block = fit->second;
      idle_bytes_ -= bytes;
      idle_.erase(fit);
    }
  }
  if (!block) block = acquire_(bytes);
  if (!block) {
    trim();
    block = acquire_(bytes);
  }
  if (!block) return nullptr;
  ASAN_UNPOISON_MEMORY_REGION(block, wanted);
  {
    const std::scoped_lock lock(mutex_);
    busy_bytes_ += bytes;
    most_busy_bytes_ = std::max(most_busy_bytes_, busy_bytes_);
  }
  return {block, [pool = shared_from_this(), bytes](std::byte* done) { pool->give_back(done, bytes); }};
}

void BlockPool::give_back(std::byte* block, std::size_t bytes) {
  ASAN_POISON_MEMORY_REGION(block, bytes);  // Or the sanitizer would see neither overruns nor late uses.
  const std::scoped_lock lock(mutex_);
  busy_bytes_ -= bytes;
  // Inputs of ever new sizes must not grow the pool: it idles at most twice what was ever in use at once.
  while (idle_bytes_ + bytes > 2 * most_busy_bytes_) {
    idle_bytes_ -= idle_.begin()->first;
    release_(idle_.begin()->second);
    idle_.erase(idle_.begin());
  }
  idle_.emplace(bytes, block);
  idle_bytes_ += bytes;
}

void BlockPool::trim() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [bytes, block] : idle_) release_(block);
  idle_.clear();
  idle_bytes_ = 0;
}

std::shared_ptr<BlockPool> make_host_pool() { return std::make_shared<BlockPool>(acquire_host, release_host); }

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  std::byte* block = acquire_host(bytes);
  if (!block) throw std::bad_alloc();
  return {block, release_host};
}

}  // namespace biokern
