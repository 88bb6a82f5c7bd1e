#include "cgra/support.hpp"

namespace biokern::cgra {
namespace {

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
  EXPECT_THROW((void)parse_graph("biokern.cgra.graph/3\nz = store 1"), InvalidInput);
}

TEST(Text, ReadsTheFirstVersionsOrderedLoads) {
  const Graph graph = parse_graph("biokern.cgra.graph/1\nx = load z ahead=3 batch=2 loops=4:1\nz = store x loops=4:1");
  EXPECT_THAT(to_text(graph), HasSubstr("x = load after=z ahead=3 grants=2 base=0"));
}

TEST(Indexed, GathersAndScatters) {
  const std::string indices = "i = load loops=4:1\n";
  const MemoryImage memory{3, 0, 2, 1, 10, 11, 12, 13, 0, 0, 0, 0};
  const auto results = [&](const std::string& lines) {
    const MemoryImage after = run(indices + lines, memory).memory;
    return MemoryImage(after.begin() + 8, after.end());
  };
  EXPECT_THAT(results("v = gather i base=4\no = store v base=8 loops=4:1"), ElementsAre(13, 10, 12, 11));
  EXPECT_THAT(results("v = load base=4 loops=4:1\no = scatter i v base=8"), ElementsAre(11, 13, 12, 10));
  // Without loops, a scatter takes as many tokens as come.
  EXPECT_THAT(results("odd = and i 1\nj = steer odd i\no = scatter j 7 base=8"), ElementsAre(0, 7, 0, 7));
}

TEST(Indexed, AnIndexMustFitItsSize) {
  EXPECT_THAT(refusal("i = counter loops=5:1\nv = gather i size=4\no = store v base=8 loops=5:1"),
              HasSubstr("'v' gets the index 4 but may have only 0 to 3"));
  EXPECT_THAT(refusal("i = counter base=-1\no = scatter i 1"), HasSubstr("reaches address -1"));
}

}  // namespace
}  // namespace biokern::cgra
