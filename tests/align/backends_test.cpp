// Every strategy, instruction set and device against the reference.
#include "align/cases.hpp"
#include "biokern/simulate/sequences.hpp"

namespace biokern::align::testing {
namespace {

using Check = std::function<void(const Case&, const Result&)>;

void for_random_cases(int seeds, int count, int longest, const Check& check, Mode mode = Mode::global) {
  for (int seed = 0; seed < seeds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed + longest));
    const Case problem = (mode == Mode::local ? random_local_case : random_case)(seed + longest, count, longest);
    check(problem, problem.expected());
  }
}

void on_cpu(const Case& problem, const Result& expected) {
  test::on_every_cpu_variant([&](Context& context) { expect_result(context, problem, expected, kEveryStrategy); });
}

/// Cases that have broken other aligners.
void expect_known_answers(Context& context) {
  const auto repeated = [](const std::string& text, int times) {
    std::string all;
    for (int i = 0; i < times; ++i) all += text;
    return all;
  };
  struct Known {
    std::string query;
    std::string target;
    Options options;
    double score;
    std::string cigar;
  };
  const std::vector<Known> cases{
      {repeated("CG", 20000), "ACGT", scored(2, -1, 10, 1), -40009, "39996I4X"},
      {"ACGTACGTAC", "ACGTCGTAC", scored(1, -29, 64, 3), -55, "4=1I5="},
      {repeated("A", 16) + "IL" + repeated("E", 10), repeated("A", 16) + "FF" + repeated("C", 10),
       scored("BLOSUM62", 10, 0.5, Ends::all()), 49.5, "16=2X10D10I"},
      {"ACGT", "", scored(0, -1, 1, 1), -4, "4I"},
      {"", "", scored(0, -1, 1, 1), 0, ""},
      {"ACGU", "acgt", scored("NUC.4.4", 10, 0.5), 20, "4="},
      {"ACGTACGT", "NNNN", scored(0, -1, 1, 1), -8, "4I4X"},
      {"GAA", "TG", scored(1, -1, 1, 1), -2, "1D1=2I"},
      {"AAAA", "CCCC", scored("NUC.4.4", 10, 0.5, Ends::all()), 0, "4D4I"},
      {repeated("W", 6100), repeated("W", 6100), scored("BLOSUM62", 11, 1), 67100, "6100="},
  };
  for (const Known& known : cases) {
    const Alignment found = pairwise(context, known.query, known.target, known.options);
    EXPECT_EQ(found.score, known.score) << known.cigar;
    EXPECT_EQ(to_string(found.cigar), known.cigar);
    Options options = known.options;
    options.score_only = true;
    EXPECT_EQ(pairwise(context, known.query, known.target, options).score, known.score) << known.cigar;
  }
}

/// Enough pairs for many blocks of CIGARs, which must outlive the result's first copy and later calls.
void expect_lasting_cigars(Context& context) {
  const auto pairs = simulate::sequences({.pairs = 3000, .length = 40, .substitution_rate = 0.2, .gap_rate = 0.05});
  const std::vector<std::string_view> queries(pairs.queries.begin(), pairs.queries.end());
  const std::vector<std::string_view> targets(pairs.targets.begin(), pairs.targets.end());
  const Cigars kept = pairwise(context, queries, targets, {.paired = true}).cigars;
  EXPECT_FALSE(kept == pairwise(context, targets, queries, {.paired = true}).cigars);
  Context reference({Backend::reference});
  for (std::size_t i = 0; i < queries.size(); i += 7) {
    ASSERT_EQ(to_string(kept[i]), to_string(pairwise(reference, queries[i], targets[i]).cigar)) << "pair " << i;
  }
}

/// Each width of lanes gives up in turn.
void expect_large_local_scores(Context& context) {
  Case problem{{std::string(800, 'A')}, {}, scored(90, -1, 20, 1)};
  problem.options.mode = Mode::local;
  std::vector<double> scores;
  for (int length = 1; length < 800; length += length < 5 ? 1 : 19) {
    problem.targets.push_back("CC" + std::string(length, 'A') + "C");
    scores.push_back(90 * length);
  }
  problem.options.score_only = true;
  for (const Strategy strategy : {Strategy::automatic, Strategy::lanes}) {
    problem.options.strategy = strategy;
    EXPECT_EQ(problem.run(context).scores, scores);
  }
}

Case long_pair(Index length, const Options& options) {
  const auto pairs = simulate::sequences({.pairs = 1, .length = length, .substitution_rate = 0.03, .gap_rate = 0.01});
  return {pairs.queries, pairs.targets, options};
}

TEST(Reference, KnownAnswers) {
  Context context({Backend::reference});
  expect_known_answers(context);
}

TEST(Cpu, KnownAnswers) { test::on_every_cpu_variant(expect_known_answers); }
TEST(Cpu, TinyPairsEqualTheReference) { for_random_cases(100, 100, 9, on_cpu); }
TEST(Cpu, ShortPairsEqualTheReference) { for_random_cases(80, 90, 100, on_cpu); }
TEST(Cpu, PairsOfSeveralStripsEqualTheReference) { for_random_cases(80, 3, 900, on_cpu); }

TEST(Cpu, LocalAlignmentsEqualTheReference) {
  for_random_cases(25, 100, 9, on_cpu, Mode::local);
  for_random_cases(12, 70, 90, on_cpu, Mode::local);
  for_random_cases(5, 2, 1300, on_cpu, Mode::local);
}

TEST(Cpu, LocalScoresBeyondSixteenBitsAreExact) { test::on_every_cpu_variant(expect_large_local_scores); }

// Wide enough for threads to share the strips, also within a band.
TEST(Cpu, ThreadsOnOnePairChangeNothing) {
  Context one({Backend::cpu}, 1);
  Context three({Backend::cpu}, 3);
  Options local = scored(2, -4, 6, 2);
  local.mode = Mode::local;
  for (const Options& options : {scored(2, -4, 6, 2, Ends::all()), scored(0, -1, 1, 1), local}) {
    Case problem = long_pair(7000, options);
    problem.targets[0].insert(2500, long_pair(5001, {}).targets[0].substr(1));
    expect_result(three, problem, problem.run(one), {Strategy::window, Strategy::band});
  }
}

TEST(Cpu, BandsEqualTheReference) {
  Context context({Backend::cpu});
  for_random_cases(30, 1, 4500, [&](const Case& problem, const Result& expected) {
    expect_result(context, problem, expected, {Strategy::automatic, Strategy::band});
  });
  for_random_cases(
      6, 1, 4000,
      [&](const Case& problem, const Result& expected) { expect_result(context, problem, expected, {Strategy::band}); },
      Mode::local);
}

// The whole matrix outgrows the memory for checkpoints, so its traceback recurses; the other two never do.
TEST(Cpu, StrategiesAgreeBeyondTheReachOfTheReference) {
  Context context({Backend::cpu});
  Case problem = long_pair(70000, scored(2, -4, 6, 2));
  const Result result = problem.run(context);
  EXPECT_EQ(rescore(problem.queries[0], problem.targets[0], result.cigars[0], problem.options), result.scores[0]);
  expect_result(context, problem, result, {Strategy::window, Strategy::band});
}

TEST(AlignCpu, CigarsLastAsLongAsACopy) { test::on_every_cpu_variant(expect_lasting_cigars); }

class AlignCuda : public test::GpuTest {
 protected:
  static void on_gpu(const Case& problem, const Result& expected) {
    expect_result(gpu(), problem, expected, {Strategy::automatic, Strategy::lanes, Strategy::window, Strategy::band});
  }
};

TEST_F(AlignCuda, CigarsLastAsLongAsACopy) { expect_lasting_cigars(gpu()); }

TEST_F(AlignCuda, KnownAnswersLarge) { expect_known_answers(gpu()); }
TEST_F(AlignCuda, SomeOfEachKindEqualTheReference) { for_random_cases(12, 3, 700, on_gpu); }
TEST_F(AlignCuda, TinyPairsEqualTheReferenceLarge) { for_random_cases(100, 100, 9, on_gpu); }
TEST_F(AlignCuda, ShortPairsEqualTheReferenceLarge) { for_random_cases(100, 90, 200, on_gpu); }
TEST_F(AlignCuda, LongPairsEqualTheReferenceLarge) { for_random_cases(40, 2, 2600, on_gpu); }

TEST_F(AlignCuda, SomeLocalOnesEqualTheReference) { for_random_cases(8, 3, 700, on_gpu, Mode::local); }
TEST_F(AlignCuda, LocalAlignmentsEqualTheReferenceLarge) {
  for_random_cases(60, 100, 9, on_gpu, Mode::local);
  for_random_cases(60, 150, 150, on_gpu, Mode::local);
  for_random_cases(20, 2, 2600, on_gpu, Mode::local);
  expect_large_local_scores(gpu());
}

TEST_F(AlignCuda, ManyLongPairsInBandsEqualTheCpuLarge) {
  Context cpu({Backend::cpu});
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const auto pairs = simulate::sequences({.pairs = 80, .length = 6000, .substitution_rate = 0.004 * seed});
    Case problem{pairs.queries, pairs.targets, random_case(seed, 1, 1).options};
    problem.options.paired = true;
    for (int i = 0; i < 20; ++i) (i % 2 == 0 ? problem.queries : problem.targets)[i].erase(i / 4 * 1400, 30 * i);
    expect_result(gpu(), problem, problem.run(cpu), {Strategy::automatic});
  }
}

// Several rounds, and pairs that they leave out: with a rare letter, an empty sequence or a long one.
TEST_F(AlignCuda, StreamedScoresEqualTheCpu) {
  Context cpu({Backend::cpu});
  const auto pairs = simulate::sequences({.pairs = 150000, .length = 20});
  Case problem{pairs.queries, pairs.targets, {.paired = true, .score_only = true}};
  problem.queries[5] = "ACNNGT";
  problem.targets[70000] = "ACYT";
  problem.targets[140000] = "";
  problem.targets[9] = std::string(2000, 'A');
  problem.queries[11] = std::string(1024, 'C');
  for (const Mode mode : {Mode::local, Mode::global}) {
    problem.options.mode = mode;
    EXPECT_TRUE(problem.run(gpu()).scores == problem.run(cpu).scores);
  }
  problem.queries[149000] = "AC-T";
  EXPECT_THAT([&] { static_cast<void>(problem.run(gpu())); }, test::refuses("query 149000 has '-'"));
}

TEST_F(AlignCuda, GridsWithOutliersEqualTheCpuLarge) {
  Context cpu({Backend::cpu});
  const auto pairs = simulate::sequences({.pairs = 300, .length = 200, .alphabet = simulate::Alphabet::protein});
  Case problem{{pairs.queries[0], std::string(3500, 'W'), "W"}, pairs.targets, scored("BLOSUM62", 11, 1)};
  for (const int length : {2400, 2500, 2960, 2980, 3400, 17000}) problem.targets.emplace_back(length, 'W');
  problem.options.score_only = true;
  for (const Mode mode : {Mode::global, Mode::local}) {
    problem.options.mode = mode;
    EXPECT_EQ(problem.run(gpu()).scores, problem.run(cpu).scores);
  }
}

TEST_F(AlignCuda, ScoresAroundTheLimitOfSixteenBitsLarge) {
  Case problem{.options = scored("BLOSUM62", 11, 1)};
  problem.options.paired = true;
  for (const int length : {2000, 2510, 2514, 2515, 2516, 2517, 2530, 5050}) problem.queries.emplace_back(length, 'W');
  problem.targets = problem.queries;
  Context cpu({Backend::cpu});
  expect_result(gpu(), problem, problem.run(cpu), {Strategy::lanes});
}

// Only a full GPU puts pairs of several strips into its smallest groups.
TEST_F(AlignCuda, FullBatchesEqualTheCpuLarge) {
  Context cpu({Backend::cpu});
  for (int seed = 0; seed < 16; ++seed) {
    Case problem = (seed % 2 == 0 ? random_case : random_local_case)(seed, 1, 1);
    problem.options.paired = false;
    const auto alphabet = problem.options.matrix == "BLOSUM62" ? simulate::Alphabet::protein : simulate::Alphabet::dna;
    const auto pairs =
        simulate::sequences({.pairs = 360, .length = 140, .alphabet = alphabet, .gap_rate = 0.1, .mean_gap_length = 5});
    problem.queries = problem.targets = pairs.targets;
    const Result expected = problem.run(cpu);
    const Result traced = problem.run(gpu());
    ASSERT_TRUE(traced.scores == expected.scores && traced.cigars == expected.cigars) << "seed " << seed;
    problem.options.score_only = true;
    ASSERT_TRUE(problem.run(gpu()).scores == expected.scores) << "seed " << seed;
  }
}

TEST_F(AlignCuda, VeryLongPairEqualsTheCpuLarge) {
  Context cpu({Backend::cpu});
  for (const Options& options : {scored(2, -4, 6, 2), scored(0, -1, 1, 1, Ends::all())}) {
    const Case problem = long_pair(70000, options);
    expect_result(gpu(), problem, problem.run(cpu), {Strategy::automatic});
  }
}

}  // namespace
}  // namespace biokern::align::testing
