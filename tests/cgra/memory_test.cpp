// Latencies worked out by hand. A DRAM clock is 1.25 ns and a cycle 2 ns; a hit adds 2 cycles to every fill.
#include <gtest/gtest.h>

#include "cgra/cache.hpp"

namespace biokern::cgra {
namespace {

class Memories : public testing::Test {
 protected:
  /// The cycles that a lone access takes if it starts in cycle `start`.
  Index latency(Index start, Index address, bool is_write = false) {
    while (now < start) cache.tick(now++);
    Index done = 0;
    EXPECT_TRUE(cache.access(now, address, is_write, done, hint));
    while (done == Cache::kUnknown) cache.tick(now++);
    return done - start;
  }

  Traffic traffic;
  Cache cache{Machine{}, traffic};
  Index now = 0;
  Index hint = 0;
};

TEST_F(Memories, LatenciesFollowTheRowBuffer) {
  EXPECT_EQ(latency(0, 0), 17 + 2);  // tRCD + CL + 4 = 26 clocks
  EXPECT_EQ(latency(50, 15), 2);
  EXPECT_EQ(latency(100, 16), 10 + 2);     // CL + 4 = 15 clocks
  EXPECT_EQ(latency(200, 16384), 24 + 2);  // tRP + tRCD + CL + 4 = 37 clocks
  EXPECT_EQ(traffic.cache_misses, 3);
  EXPECT_EQ(traffic.dram_row_hits, 1);
}

TEST_F(Memories, RefreshDelaysAndClosesRows) {
  latency(0, 0);
  // Cycle 3900 is tREFI. tRP + tRFC = 219 clocks end in the 137th cycle, at clock 6460; 26 more end in cycle 4054.
  EXPECT_EQ(latency(3900, 16), 154 + 2);
  EXPECT_EQ(traffic.dram_refreshes, 1);
}

TEST_F(Memories, TheLeastRecentlyUsedLineIsWrittenBack) {
  for (Index way = 0; way < 4; ++way) latency(100 * way, 1024 * way, way == 1);
  EXPECT_EQ(latency(400, 0), 2);
  latency(500, 4096);
  EXPECT_EQ(traffic.write_backs, 1);
  EXPECT_EQ(latency(600, 0), 2);
  EXPECT_GT(latency(700, 1024), 2);
}

TEST_F(Memories, BanksAndMissRegistersTurnRequestsAway) {
  std::array<Index, 11> done{};
  EXPECT_TRUE(cache.access(0, 0, false, done[0], hint));
  EXPECT_FALSE(cache.access(0, 8, false, done[1], hint));
  EXPECT_TRUE(cache.access(0, 1, false, done[2], hint));
  for (Index line = 1; line <= 8; ++line)
    EXPECT_EQ(cache.access(line, 16 * line, false, done[line + 2], hint), line < 8);
  EXPECT_EQ(traffic.bank_conflicts, 1);
  EXPECT_EQ(traffic.merged_misses, 1);
  EXPECT_EQ(traffic.miss_register_stalls, 1);
}

TEST(Dram, StreamsARowAtPeakBandwidth) {
  Traffic traffic;
  Dram dram(Machine{}, traffic);
  for (Index line = 0; line < 128; ++line) dram.request(line, false);
  Index last = 0;
  for (Index cycle = 0; cycle < 1000; ++cycle) {
    if (const auto fill = dram.tick(cycle)) last = fill->cycle;
  }
  EXPECT_EQ(last, 334);  // tRCD + CL + 128 * 4 = 534 clocks
}

}  // namespace
}  // namespace biokern::cgra
