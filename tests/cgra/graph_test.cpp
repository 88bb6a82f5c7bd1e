#include <gmock/gmock.h>

#include "biokern/cgra.hpp"

namespace biokern::cgra {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Graph graph_of(const std::string& lines) { return parse_graph("biokern.cgra.graph/1\n" + lines); }

Result run(const std::string& lines, const MemoryImage& memory = MemoryImage(64), const Machine& machine = {},
           const Options& options = {}) {
  Context context;
  return simulate(context, graph_of(lines), memory, machine, options);
}

std::string refusal(const std::string& lines, const Machine& machine = {}, const Options& options = {}) {
  try {
    (void)run(lines, MemoryImage(64), machine, options);
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Engine, ComputesEachOperation) {
  const std::vector<std::pair<std::string, Word>> cases{
      {"pass x", -6},      {"add x 2", -4},        {"sub x 2147483647", 2147483643},
      {"mul x 3", -18},    {"and x 7", 2},         {"or x 1", -5},
      {"xor x -1", 5},     {"shl x 2", -24},       {"shr x 1", -3},
      {"lt x 0", 1},       {"eq x 6", 0},          {"min x 1", -6},
      {"max x 1", 1},      {"maxflag x -6 1", -5}, {"maxflag x 4 1", 4},
      {"select x 8 9", 8}, {"cmpsel x 6 8 9", 9},  {"steer x 3", 3}};
  for (const auto& [operation, want] : cases)
    EXPECT_EQ(run("x = load\ny = " + operation + "\nz = store y", {-6}).memory[0], want) << operation;
}

TEST(Engine, MergeTakesOnlyTheChosenToken) {
  const Result result =
      run("c = counter loops=2:0,2:1\na = counter base=10 loops=2:1\nb = counter base=20 loops=2:1\n"
          "m = merge c a b\nz = store m loops=4:1",
          MemoryImage(4));
  EXPECT_THAT(result.memory, ElementsAre(20, 10, 21, 11));
}

TEST(Engine, CyclesFollowLatenciesAndQueues) {
  Machine machine;
  machine.cache.ideal = true;
  const std::string stream = "x = load loops=32:1\ny = add x 1\nz = store y base=32 loops=32:1";
  // The first write ends in cycle 8: two accesses and two hops of 2 cycles each.
  EXPECT_EQ(run(stream, MemoryImage(64), machine).cycles, 9 + 31);
  // A queue of one is taken 2 cycles after it is filled, and free in the next.
  machine.array.queue_depth = 1;
  EXPECT_EQ(run(stream, MemoryImage(64), machine).cycles, 9 + 3 * 31);
}

TEST(Engine, ALoopBoundsTheInterval) {
  // Three hops of 2 cycles, with two tokens going round.
  const Result result =
      run("k = counter loops=1000:1\na = add k c[0,0]\nb = add a 1\nc = add b 1\nz = store c loops=1000:0");
  EXPECT_EQ(result.least_interval, 3);
  EXPECT_NEAR(result.initiation_interval, 3.05, 0.05);
  EXPECT_NEAR(result.utilization, 1 / result.initiation_interval, 1e-9);
}

TEST(Engine, ADeadlockNamesTheWaitingNodes) {
  EXPECT_THAT(refusal("a = add b 1\nb = add a 1\nz = store a"),
              HasSubstr("a waits for a token from b\n  b waits for a token from a"));
  EXPECT_THAT(refusal("x = load\nz = store x loops=2:1"), HasSubstr("x has finished"));
  EXPECT_THAT(refusal("k = counter loops=20:1\nlast = eq k 19\nlate = steer last 1\nsum = add k late\nz = store sum"),
              HasSubstr("k waits for room at sum"));
  EXPECT_THAT(refusal("a = add a[0] 1\nb = steer 0 a\nz = store b", {}, {.max_cycles = 100}),
              HasSubstr("--max-cycles"));
}

TEST(Text, AFaultNamesItsLine) {
  for (const char* line : {"y = frob x", "y = add x", "y = add x w", "x = pass x", "y = add x 1.5", "y add",
                           "y = add 1 2", "y = pass x[1", "y = pass x base=1", "y = load loops=0:1", "y = load base=64",
                           "y = pass x at=9,9", "y = pass x[1,2,3,4,5]", "y<b> = pass x"})
    EXPECT_THAT(refusal("x = load\n" + std::string(line) + "\nz = store x"), HasSubstr("line 3: ")) << line;
}

TEST(Text, ReadsWhatItWritesAndWhatEditorsSave) {
  const NwProgram program = map_nw("ACGT", "AGT", {.mapping = Mapping::wavefront});
  EXPECT_EQ(to_text(parse_graph(to_text(program.graph))), to_text(program.graph));
  EXPECT_EQ(parse_memory(to_text(program.memory)), program.memory);
  EXPECT_THAT(parse_memory("\xEF\xBB\xBF"
                           "biokern.cgra.memory/1\r\n\r\nwords\t3 # all\r\n1:  4\t-5"),
              ElementsAre(0, 4, -5));
  EXPECT_THROW((void)parse_memory("biokern.cgra.memory/1\nwords 2\n1: 4 5"), InvalidInput);
  EXPECT_THROW((void)parse_graph("biokern.cgra.graph/2\nz = store 1"), InvalidInput);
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
  EXPECT_THAT(refusal("x = load at=0,-1\na = pass x\nz = store x at=-1,0", one), HasSubstr("routing ran out"));
  EXPECT_THAT(refusal("x = load\nz = store x", {}, {.max_nodes = 1}), HasSubstr("--max-nodes"));
}

}  // namespace
}  // namespace biokern::cgra
