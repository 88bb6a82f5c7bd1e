#include <cstdlib>

#include "cgra/engine.hpp"
#include "cgra/kernels.hpp"
#include "cgra/support.hpp"

namespace biokern::cgra {
namespace {

const std::string kHeader = "biokern.cgra.loops/1\narray x[16]\narray y[4][4]\n";

/// BIOKERN_KERNELS asks for more.
int kernel_count() {
  const char* wanted = std::getenv("BIOKERN_KERNELS");
  return wanted ? std::stoi(wanted) : 200;
}

/// Sites do not change a run, so this needs none. Throws InvalidInput.
MemoryImage run_unplaced(const Graph& graph, const Kernel& kernel, int seed) {
  static Context context({Backend::cpu}, 1);
  Result result{.graph = graph, .memory = kernel.before};
  const Machine machine{.array = {.link_cycles = seed % 3, .queue_depth = 2 + seed % 4}, .cache = {.size_bytes = 256}};
  execute(context, result, machine, {.seed = seed, .jitter = seed % 5 * 10}, {});
  return result.memory;
}

TEST(Loops, RandomKernelsEqualADirectEvaluation) {
  for (int seed = 0; seed < kernel_count(); ++seed) {
    const Kernel kernel = random_kernel(seed);
    SCOPED_TRACE(kernel.text);
    ASSERT_EQ(run_unplaced(parse_graph(to_text(parse_graph(kernel.text))), kernel, seed), kernel.after) << seed;
  }
}

TEST(Loops, RandomKernelsSurvivePlacement) {
  int placed = 0;
  for (int seed = 0; placed < kernel_count() / 20; ++seed) {
    const Kernel kernel = random_kernel(seed);
    if (parse_graph(kernel.text).nodes.size() > 24) continue;
    SCOPED_TRACE(kernel.text);
    const Machine machine{.array = {.rows = 16, .columns = 16}};
    ASSERT_EQ(run(kernel.text, kernel.before, machine, {.jitter = 9, .place_moves = 20'000}).memory, kernel.after);
    ++placed;
  }
}

TEST(Loops, AWeakenedOrderIsReportedOrHarmless) {
  int reported = 0;
  for (int seed = 0; seed < kernel_count(); ++seed) {
    const Kernel kernel = random_kernel(seed);
    Graph graph = parse_graph(kernel.text);
    std::vector<Operand*> orders;
    for (const Link& link : links_of(graph)) {
      if (link.only_orders) orders.push_back(&graph.nodes[link.target].operands.back());
    }
    if (orders.empty()) continue;
    orders[seed % orders.size()]->ahead += seed % 2 == 0 ? 1 : 1000;
    try {
      ASSERT_EQ(run_unplaced(graph, kernel, seed), kernel.after) << kernel.text;
    } catch (const InvalidInput& error) {
      ASSERT_THAT(error.what(), HasSubstr("no token orders the two"));
      ++reported;
    }
  }
  EXPECT_GT(reported, kernel_count() / 10);
}

TEST(Loops, AccessesWaitNoLongerThanTheyMust) {
  const auto compiled = [](const std::string& lines) { return to_text(graph_of(kHeader + lines)); };
  EXPECT_THAT(compiled("for i in range(16):\n x[i] += 1"), testing::Not(HasSubstr("after")));
  EXPECT_THAT(compiled("for i in range(5, 16):\n x[i] = x[i - 5] + 1"), HasSubstr("ahead=5"));
}

TEST(Loops, ASumTakesOneHopAnIteration) {
  EXPECT_EQ(run(kHeader + "s = 0\nfor i in range(1000):\n s += i * i\nx[0] = s").least_interval, 2);
}

TEST(Loops, AFaultNamesItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"x[16] = 1", "reaches 16 but may be only 0 to 15"},
      {"y[1] = 1", "takes 2 indices"},
      {"z[0] = 1", "not an array"},
      {"x[0] = n", "no value yet"},
      {"x[0] = x", "needs an index"},
      {"x[0] = 4 / 2", "cannot divide"},
      {"x[0] = 1 < 2 < 3", "do not chain"},
      {"x[0] = (1", "expected ')'"},
      {"x[0] = 4294967296", "32 bits"},
      {"x[0] = " + std::string(100, '(') + "1", "nests more than 64"},
      {"if x[0]:", "no 'if' statement"},
      {"array z[4] at 15", "overlaps x"},
      {"for i in range(x[0]):\n x[i] = 1", "must be constant"},
      {"for i in range(0):\n x[i] = 1", "must run from 1"},
      {"for i in range(4):", "no body"},
      {"  x[0] = 1", "indentation"}};
  for (const auto& [line, cause] : cases)
    EXPECT_THAT(refusal(kHeader + line), testing::AllOf(HasSubstr("line 4: "), HasSubstr(cause))) << line;
  EXPECT_THAT(refusal(kHeader + "n = 1"), HasSubstr("writes to no array"));
  EXPECT_THAT(refusal(kHeader + "y[0][0] = x[x[0] - 1]"), HasSubstr("gets the index -1"));
}

}  // namespace
}  // namespace biokern::cgra
