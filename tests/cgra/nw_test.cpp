#include <gtest/gtest.h>

#include "biokern/align.hpp"
#include "biokern/cgra.hpp"
#include "core/random.hpp"

namespace biokern::cgra {
namespace {

constexpr Machine kLarge{.array = {.rows = 12, .columns = 12}};

std::string bases(Random& random, Index length, std::string_view eight = "ACGTacgu") {
  std::string letters;
  for (Index i = 0; i < length; ++i) letters += eight[random.below(8)];
  return letters;
}

TEST(Nw, EqualsTheSoftwareAlignerUnderRandomDelays) {
  Context context({Backend::reference});
  Random random(1);
  for (int round = 0; round < 72; ++round) {
    const int lanes = 1 + round / 3 % 8;
    const NwOptions nw{static_cast<Mapping>(round % 3), lanes + 1, lanes, 1 + round % 4, -1 - round % 5, 1 + round % 2};
    const std::string query = bases(random, round < 3 ? 0 : random.below(30));
    const std::string target = bases(random, round % 34 < 3 ? round / 34 : random.below(30));
    SCOPED_TRACE(testing::Message() << "round " << round << ": " << query << " " << target);
    const NwProgram program = map_nw(query, target, nw);
    const Result result = simulate(context, program.graph, program.memory, {},
                                   {.seed = round, .jitter = round % 5 * 15, .place_moves = 20000});
    const Alignment got = read_alignment(program, result.memory);
    const align::Alignment want = align::pairwise(
        context, query, target, {.match = nw.match, .mismatch = nw.mismatch, .gap_open = nw.gap, .gap_extend = nw.gap});
    EXPECT_EQ(got.score, want.score);
    EXPECT_EQ(got.cigar, align::to_string(want.cigar));
    for (const auto& [firing, starved, blocked, idle] : result.activity)
      EXPECT_EQ(firing + starved + blocked + idle, result.cycles);
  }
}

TEST(Nw, NeedsItsOrderingTokens) {
  Context context;
  NwProgram program = map_nw("ACGTTGCAACGTACGTAC", "ACGTGCAACGAACG", {.mapping = Mapping::wavefront});
  for (Node& node : program.graph.nodes) {
    if (node.op == Op::load) node.operands.clear();
  }
  EXPECT_THROW((void)simulate(context, program.graph, program.memory), InvalidInput);
}

TEST(Nw, AMatrixAndAffineGapsEqualTheSoftwareAligner) {
  Context context({Backend::reference});
  Random random(2);
  for (int round = 0; round < 27; ++round) {
    const int lanes = 1 + round / 9;
    NwOptions nw{static_cast<Mapping>(round % 3), lanes + 1, lanes, 2, -3};
    nw.gap_extend = round % 2;
    nw.gap_open = 2 + round % 5;
    align::Options scoring{.gap_open = *nw.gap_open, .gap_extend = *nw.gap_extend};
    scoring.matrix = std::array{"BLOSUM62", "NUC.4.4", ""}.at(round / 3 % 3);
    if (const auto matrix = align::built_in_matrix(scoring.matrix)) {
      nw.matrix = {matrix->letters, std::vector<Word>(matrix->scores.begin(), matrix->scores.end())};
    } else {
      scoring.match = nw.match;
      scoring.mismatch = nw.mismatch;
    }
    const std::string_view letters = scoring.matrix == "BLOSUM62" ? "ARNDWwky" : "ACGTacgu";
    const std::string query = bases(random, round == 4 ? 0 : random.below(24), letters);
    const std::string target = bases(random, round == 5 ? 0 : random.below(24), letters);
    SCOPED_TRACE(testing::Message() << "round " << round << ": " << query << " " << target);
    const NwProgram program = map_nw(query, target, nw);
    const Result result =
        simulate(context, program.graph, program.memory, kLarge, {.jitter = round % 4 * 15, .place_moves = 20000});
    const Alignment got = read_alignment(program, result.memory);
    const align::Alignment want = align::pairwise(context, query, target, scoring);
    EXPECT_EQ(got.score, want.score);
    EXPECT_EQ(got.cigar, align::to_string(want.cigar));
  }
}

TEST(Nw, ThePapersBaselineReadsSevenCellsWhereItsWindowReadsTwo) {
  Context context({Backend::reference});
  const std::string query = "ACGTTACGA";
  const std::string target = "ACGTGCAACG";
  const auto want =
      align::pairwise(context, query, target, {.match = 1, .mismatch = -1, .gap_open = 1, .gap_extend = 1});
  for (const auto& [mapping, reads] : {std::pair{Mapping::serial, 3}, {Mapping::wavefront, 7}, {Mapping::window, 2}}) {
    const NwProgram program =
        map_nw(query, target, {.mapping = mapping, .window = 4, .tile = 3, .method = Method::paper});
    const Result result =
        simulate(context, program.graph, program.memory, kLarge, {.jitter = 20, .place_moves = 20000});
    EXPECT_NEAR(reads_per_step(program, result), reads, 0.1);
    EXPECT_EQ(read_alignment(program, result.memory).cigar, align::to_string(want.cigar));
  }
}

TEST(Nw, AWindowOfFourReadsTwoWordsForThreeCells) {
  Context context;
  const NwProgram program = map_nw("ACGTAC", "ACGTGCAACG", {.window = 4});
  const Traffic traffic = simulate(context, program.graph, program.memory).traffic;
  constexpr Index kSteps = 2 * (10 + 2);  // two strips, with two padding columns
  EXPECT_EQ(traffic.stores, 3 * kSteps);
  EXPECT_EQ(traffic.loads, 2 * kSteps + 6);  // and each letter of the query once
}

}  // namespace
}  // namespace biokern::cgra
