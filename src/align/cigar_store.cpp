#include "align/cigar_store.hpp"

#include <algorithm>

namespace biokern::align {

CigarStore::CigarStore(Context& context, std::size_t pairs)
    : context_(&context), views_(context, pairs), open_(&blocks_.emplace_back(Pooled<Run>())) {}

void CigarStore::copy(std::size_t pair, CigarView cigar) {
  constexpr std::size_t kLongestBlock = std::size_t{1} << 19;
  while (true) {
    Block* const block = open_;
    if (const std::size_t first = block->used.fetch_add(cigar.size()); first + cigar.size() <= block->runs.size()) {
      std::ranges::copy(cigar, block->runs.data() + first);
      return refer(pair, block->runs.subspan(first, cigar.size()));
    }
    const std::scoped_lock lock(mutex_);
    if (open_ != block) continue;
    const std::size_t size = std::max(cigar.size(), std::min(4 * block->runs.size(), kLongestBlock));
    open_ = &blocks_.emplace_back(Pooled<Run>(*context_, std::max<std::size_t>(size, 1)));
  }
}

void CigarStore::adopt(const Pooled<Run>& runs) {
  const std::scoped_lock lock(mutex_);
  blocks_.emplace_back(runs);
}

}  // namespace biokern::align
