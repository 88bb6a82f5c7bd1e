#include <gtest/gtest.h>

#include "biokern/align.hpp"
#include "biokern/cgra.hpp"
#include "core/random.hpp"

namespace biokern::cgra {
namespace {

std::string bases(Random& random, Index length) {
  std::string letters;
  for (Index i = 0; i < length; ++i) letters += "ACGTacgu"[random.below(8)];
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
  const MemoryImage ordered = simulate(context, program.graph, program.memory).memory;
  for (Node& node : program.graph.nodes) {
    if (node.op == Op::load) node.operands.clear();
  }
  EXPECT_NE(simulate(context, program.graph, program.memory).memory, ordered);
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
