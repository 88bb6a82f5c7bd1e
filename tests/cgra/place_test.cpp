#include <fmt/core.h>

#include "cgra/support.hpp"

namespace biokern::cgra {
namespace {

/// One load feeds every tap, and the sums need its words ever later.
std::string filter(int taps) {
  std::string lines = fmt::format("x = load loops=128:1\ny = store s0 base=128 loops=128:1\ns{} = mul x 3\n", taps - 1);
  for (int k = 0; k + 1 < taps; ++k) lines += fmt::format("t{0} = mul x {0}\ns{0} = add t{0} s{1}[0]\n", k, k + 1);
  return lines;
}

TEST(Place, RoutesThroughFreeElements) {
  const std::string lines = "x = load at=0,-1\ny = add x 1 at=1,1\nz = store y at=2,-1";
  EXPECT_THROW(check_placement(graph_of(lines), {}), InvalidInput);
  const Result result = run(lines, {41});
  EXPECT_EQ(result.pes_used, 3);
  EXPECT_EQ(result.memory[0], 42);
}

TEST(Place, NamesTheExhaustedResource) {
  const Machine one{.array = {.rows = 1, .columns = 1}};
  EXPECT_THAT(refusal("x = load\na = pass x\nb = pass a\nz = store b", one), HasSubstr("2 processing elements"));
  EXPECT_THAT(refusal("a = load\nb = load\nc = load\nd = load\nz = store a", one), HasSubstr("5 load/store units"));
  EXPECT_THAT(refusal("x = load at=0,-1\na = pass x\nz = store x at=-1,0", one),
              HasSubstr("routing ran out of processing elements"));
  EXPECT_THAT(refusal("x = load\nz = store x", {}, {.max_nodes = 1}), HasSubstr("--max-nodes"));
}

TEST(Place, BalancesAFilterOfSixteenTaps) {
  Context context;
  const Machine ideal{.cache = {.ideal = true}};
  MemoryImage memory(256);
  memory[0] = 1;
  const Result result = run(filter(16), memory, ideal);
  EXPECT_EQ(result.memory[128 + 14], 14);
  // A word in each cycle, once the first has come through 15 sums.
  EXPECT_LE(result.cycles, 128 + 28);
  EXPECT_LE(result.initiation_interval, 1.1 * unhindered_interval(context, memory, ideal, result));
}

TEST(Place, KeepsPassesOutOfARecurrence) {
  // More consumers than a row and a column hold.
  std::string lines = "k = counter loops=200:1\na = add k b[0]\nb = xor a 5\nc0 = pass b\n";
  for (int i = 1; i < 16; ++i) lines += fmt::format("c{} = add c{} b\n", i, i - 1);
  EXPECT_EQ(run(lines + "z = store c15 loops=200:0").least_interval, 4);
}

TEST(Place, ALargerArrayIsNeverSlower) {
  Index before = 1'000'000;
  for (const auto& [rows, columns] : {std::pair{3, 4}, {4, 4}, {6, 4}, {6, 6}, {8, 8}, {20, 9}}) {
    const Index cycles = run(filter(5), MemoryImage(256), {.array = {rows, columns}}, {.place_moves = 200'000}).cycles;
    EXPECT_LE(cycles, before) << rows << "x" << columns;
    before = cycles;
  }
}

TEST(Place, DependsNeitherOnThreadsNorOnAnEarlierPlacement) {
  Context one({Backend::cpu}, 1);
  Context three({Backend::cpu}, 3);
  const Options options{.ignore_placement = true, .place_moves = 200'000};
  const Graph placed = place(one, graph_of(filter(6)), {}, options);
  EXPECT_EQ(to_text(place(three, placed, {}, options)), to_text(placed));
  EXPECT_EQ(to_text(place(one, placed, {}, {.seed = 5})), to_text(placed));
}

}  // namespace
}  // namespace biokern::cgra
