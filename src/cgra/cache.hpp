// The timing of a banked, write-back, write-allocate LRU cache. The words themselves stay in one flat MemoryImage.
#pragma once

#include <limits>

#include "cgra/dram.hpp"

namespace biokern::cgra {

class Cache {
 public:
  static constexpr Index kUnknown = std::numeric_limits<Index>::max();

  Cache(const Machine& machine, Traffic& traffic);

  /// False if the bank or all miss registers are taken. Otherwise sets `done` to the cycle in which the access ends:
  /// at once for a hit; for a miss it is kUnknown until the line arrives, and must stay where it is until then.
  [[nodiscard]] bool access(Index cycle, Index address, bool is_write, Index& done);
  /// Call once after each cycle's accesses.
  void tick(Index cycle);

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

  [[nodiscard]] std::vector<Way>::iterator set_of(Index line) { return ways_.begin() + line % sets_ * shape_.ways; }

  Machine::Cache shape_;
  Traffic& traffic_;
  Dram dram_;
  Index sets_;
  std::vector<Way> ways_;
  std::vector<Index> bank_used_in_;
  std::vector<Miss> misses_;
  Index uses_ = 0;
};

}  // namespace biokern::cgra
