#include "cgra/cache.hpp"

#include <algorithm>

namespace biokern::cgra {

Cache::Cache(const Machine& machine, Traffic& traffic)
    : shape_(machine.cache),
      traffic_(traffic),
      dram_(machine, traffic),
      sets_(shape_.size_bytes / shape_.line_bytes / shape_.ways),
      banks_(shape_.banks),
      line_words_(shape_.line_bytes / 4),
      ways_(shape_.size_bytes / shape_.line_bytes),
      bank_used_in_(shape_.banks, -1) {}

bool Cache::miss(Index line, bool is_write, Index& done) {
  auto miss = std::ranges::find(misses_, line, &Miss::line);
  if (miss != misses_.end()) {
    ++traffic_.merged_misses;
  } else if (std::ssize(misses_) == shape_.miss_registers) {
    ++traffic_.miss_register_stalls;
    return false;
  } else {
    ++traffic_.cache_misses;
    miss = misses_.insert(miss, Miss{.line = line});
    dram_.request(line, false);
    next_work_ = 0;
  }
  miss->dirty |= is_write;
  miss->waiters.push_back(&done);
  done = kUnknown;
  return true;
}

void Cache::catch_up(Index cycle) {
  if (!shape_.ideal && !dram_.has_requests()) (void)dram_.tick(cycle);
}

bool Cache::work(Index cycle) {
  if (const auto fill = dram_.tick(cycle)) std::ranges::find(misses_, fill->line, &Miss::line)->arrival = fill->cycle;
  for (const Miss& miss : misses_) {
    if (miss.arrival > cycle) continue;
    const auto first = set_of(miss.line);
    Way& victim = *std::ranges::min_element(first, first + shape_.ways, {}, &Way::last_use);
    if (victim.dirty) {
      ++traffic_.write_backs;
      dram_.request(victim.line, true);
    }
    victim = {miss.line, uses_++, miss.dirty};
    for (Index* done : miss.waiters) *done = cycle + shape_.hit_cycles;
  }
  const auto arrived = std::erase_if(misses_, [&](const Miss& miss) { return miss.arrival <= cycle; });
  next_work_ = dram_.has_requests() ? 0 : kUnknown;
  for (const Miss& miss : misses_) next_work_ = std::min(next_work_, miss.arrival);
  return arrived > 0;
}

}  // namespace biokern::cgra
