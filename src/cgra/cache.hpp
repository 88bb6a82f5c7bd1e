// The timing of a banked, write-back, write-allocate LRU cache. The words themselves stay in one flat MemoryImage.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include "cgra/dram.hpp"

namespace biokern::cgra {

class Cache {
 public:
  static constexpr Index kUnknown = std::numeric_limits<Index>::max();

  Cache(const Machine& machine, Traffic& traffic);

  /// False if the bank or all miss registers are taken. Otherwise sets `done` to the cycle in which the access ends:
  /// at once for a hit; for a miss it is kUnknown until the line arrives, and must stay where it is until then.
  /// `hint` is the caller's to keep, from 0: the place in which its last hit was, and its next probably is.
  [[nodiscard]] bool access(Index cycle, Index address, bool is_write, Index& done, Index& hint);
  /// Call once after each cycle's accesses. True if a line has arrived.
  bool tick(Index cycle) { return cycle >= next_work_ && work(cycle); }
  /// Call after the last cycle's tick, to count the refreshes of an idle DRAM.
  void catch_up(Index cycle);
  [[nodiscard]] bool awaits_lines() const { return !misses_.empty(); }

 private:
  struct Way {
    Index line = -1, last_use = -1;
    bool dirty = false;
  };
  struct Miss {
    Index line;
    Index arrival = kUnknown;
    bool dirty = false;
    std::vector<Index*> waiters;
  };

  /// Divides numbers below 2^32, by a shift where it can.
  class Divisor {
   public:
    explicit Divisor(Index value)
        : value_(static_cast<std::uint32_t>(value)),
          shift_(std::has_single_bit(value_) ? std::countr_zero(value_) : -1) {}
    [[nodiscard]] Index quotient(Index n) const {
      return shift_ >= 0 ? n >> shift_ : static_cast<std::uint32_t>(n) / value_;
    }
    [[nodiscard]] Index remainder(Index n) const { return n - quotient(n) * value_; }

   private:
    std::uint32_t value_;
    int shift_;
  };

  [[nodiscard]] std::vector<Way>::iterator set_of(Index line) {
    return ways_.begin() + sets_.remainder(line) * shape_.ways;
  }
  [[nodiscard]] bool miss(Index line, bool is_write, Index& done);
  bool work(Index cycle);

  Machine::Cache shape_;
  Traffic& traffic_;
  Dram dram_;
  Divisor sets_, banks_, line_words_;
  std::vector<Way> ways_;
  std::vector<Index> bank_used_in_;
  std::vector<Miss> misses_;
  Index uses_ = 0;
  /// Until this cycle no line arrives and DRAM has nothing to start.
  Index next_work_ = kUnknown;
};

inline bool Cache::access(Index cycle, Index address, bool is_write, Index& done, Index& hint) {
  done = cycle + shape_.hit_cycles;
  if (shape_.ideal) return true;
  Index& bank_used_in = bank_used_in_[banks_.remainder(address)];
  if (bank_used_in == cycle) {
    ++traffic_.bank_conflicts;
    return false;
  }
  bank_used_in = cycle;
  const Index line = line_words_.quotient(address);
  if (ways_[hint].line != line) {
    const auto first = set_of(line);
    const auto found = std::ranges::find(first, first + shape_.ways, line, &Way::line);
    if (found == first + shape_.ways) return miss(line, is_write, done);
    hint = found - ways_.begin();
  }
  Way& way = ways_[hint];
  way.last_use = uses_++;
  way.dirty |= is_write;
  return true;
}

}  // namespace biokern::cgra
