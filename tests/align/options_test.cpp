// Scoring, matrices and refusals.
#include "align/cases.hpp"

namespace biokern::align::testing {
namespace {

using test::refuses;

Alignment aligned(std::string_view query, std::string_view target, const Options& options = {}) {
  Context context({Backend::cpu});
  return pairwise(context, query, target, options);
}

TEST(Options, ScoringFollowsTheKindOfSequence) {
  EXPECT_EQ(aligned("ACGTAC", "ACGAC").score, 5 * 2 - 6);
  EXPECT_EQ(aligned("HEWK", "HEWR").score, 8 + 5 + 11 + 2);
}

TEST(Options, NonsenseIsRefused) {
  const auto with = [](const Options& options) {
    return [options] { static_cast<void>(aligned("AC", "AC", options)); };
  };
  EXPECT_THAT(with(scored(1, -1, 1, 2)), refuses("give --gap-open 3"));
  EXPECT_THAT(with(scored(1, 4, 2, 2)), refuses("negative score"));
  EXPECT_THAT(with(scored(1, -1, -2, -2)), refuses("gap-open"));
  EXPECT_THAT(with(scored(1, -1, 1, 0.00001)), refuses("three decimals"));
  EXPECT_THAT(with(scored("BLOSUM63", 11, 1)), refuses("no matrix BLOSUM63"));
  EXPECT_THAT(with({.match = 1}), refuses("together"));
  EXPECT_THAT(with({.match = 1, .mismatch = -1, .matrix = "PAM30"}), refuses("not both"));
  EXPECT_THAT(with({.end_gap_open = 1}), refuses("names none"));
}

TEST(Options, PairedNeedsEqualCounts) {
  const Case problem{{"A", "C"}, {"A"}, {.paired = true}};
  EXPECT_THAT([&] { static_cast<void>(problem.expected()); }, refuses("2 and 1"));
}

TEST(Options, ScoringBeyondTheLanesIsStillExact) {
  Context context({Backend::cpu});
  EXPECT_EQ(pairwise(context, "ACGTT", "ACGT", scored(1, -1, 50000.5, 1)).score, 4 - 50000.5);
  EXPECT_THAT(context.take_warnings(), ::testing::ElementsAre(::testing::Field(&Warning::code, "slow_aligner")));
}

TEST(Letters, EveryByteIsALetterOrRefusedAtItsPlace) {
  test::on_every_cpu_variant([](Context& context) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text(1 + byte * 7 % 150, 'a');
      const std::size_t place = byte * 13 % text.size();
      text[place] = static_cast<char>(byte);
      const auto align = [&] { return pairwise(context, text, text, scored(1, -1, 1, 1)).score; };
      if (byte == '*' || (byte < 128 && std::isalpha(byte) != 0)) {
        EXPECT_EQ(align(), text.size());
      } else {
        EXPECT_THAT(align, refuses("at position " + std::to_string(place + 1) + " "));
      }
    }
  });
}

TEST(Letters, ThoseThatAMatrixLacksNeedAStandIn) {
  Options options = scored("BLOSUM62", 11, 1);
  EXPECT_THAT([&] { static_cast<void>(aligned("WW", "WUW", options)); }, refuses("target 0 has 'U' at position 2"));
  options.unknown_as = "x";
  EXPECT_EQ(aligned("WAW", "WUW", options).score, 22);
}

TEST(Matrix, BuiltInOnesAnswerToEmbossNames) {
  EXPECT_EQ(built_in_matrix("eblosum62")->score('w', 'F'), 1);
  EXPECT_EQ(built_in_matrix("EDNAFULL")->score('A', 'N'), -2);
  EXPECT_EQ(built_in_matrix("PAM250")->score('W', 'W'), 17);
  EXPECT_EQ(built_in_matrix("NCBI-BLOSUM80")->score('A', 'A'), 5);
}

TEST(Matrix, RowsBelongToTheQuery) {
  Case problem = random_case(1, 1, 1);
  problem.options = {
      .custom_matrix = parse_matrix("\xEF\xBB\xBF# note\r\n  a\tC\r\nC -3 2.5\r\n\r\nA 1 -0.5", "lopsided"),
      .gap_open = 4};
  EXPECT_EQ(aligned("AC", "CC", problem.options).score, 2);
  EXPECT_EQ(aligned("CC", "AC", problem.options).score, -0.5);
  problem.queries = {"ACCA", "CCACAAC"};
  problem.targets.assign(70, "CAACC");
  const Result expected = problem.expected();
  test::on_every_cpu_variant([&](Context& context) { expect_result(context, problem, expected, kEveryStrategy); });
  std::swap(problem.queries, problem.targets);
  Context context({Backend::cpu});
  expect_result(context, problem, problem.expected(), kEveryStrategy);
}

TEST(Matrix, DamagedFilesAreRefused) {
  const auto parsing = [](const char* text) { return [text] { static_cast<void>(parse_matrix(text, "m")); }; };
  EXPECT_THAT(parsing("# nothing"), refuses("empty"));
  EXPECT_THAT(parsing("A C\nA 1 2"), refuses("2 columns but 1 rows"));
  EXPECT_THAT(parsing("A C\nA 1 2\nC 1"), refuses("row C"));
  EXPECT_THAT(parsing("A C\nA 1 2\nA 1 2"), refuses("another of AC"));
  EXPECT_THAT(parsing("A C\nA 1 2\nC 1 1,5"), refuses("'1,5'"));
  EXPECT_THAT(parsing("A,C\nA,1,2\nC,1,1"), refuses("single letters"));
}

}  // namespace
}  // namespace biokern::align::testing
