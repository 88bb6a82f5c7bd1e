#include "cgra/cache.hpp"

#include <algorithm>

namespace biokern::cgra {

Cache::Cache(const Machine& machine, Traffic& traffic)
    : shape_(machine.cache),
      traffic_(traffic),
      dram_(machine, traffic),
      sets_(shape_.size_bytes / shape_.line_bytes / shape_.ways),
      ways_(sets_ * shape_.ways),
      bank_used_in_(shape_.banks, -1) {}

bool Cache::access(Index cycle, Index address, bool is_write, Index& done) {
  done = cycle + shape_.hit_cycles;
  if (shape_.ideal) return true;
  Index& bank_used_in = bank_used_in_[address % shape_.banks];
  if (bank_used_in == cycle) {
    ++traffic_.bank_conflicts;
    return false;
  }
  bank_used_in = cycle;
  const Index line = address * 4 / shape_.line_bytes;
  const auto first = set_of(line);
  if (const auto way = std::ranges::find(first, first + shape_.ways, line, &Way::line); way != first + shape_.ways) {
    way->last_use = uses_++;
    way->dirty |= is_write;
    return true;
  }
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
  }
  miss->dirty |= is_write;
  miss->waiters.push_back(&done);
  done = kUnknown;
  return true;
}

void Cache::tick(Index cycle) {
  if (shape_.ideal) return;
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
  std::erase_if(misses_, [&](const Miss& miss) { return miss.arrival <= cycle; });
}

}  // namespace biokern::cgra
