// Searches against a plain filter and sort of all the reference's alignments, and what is told of a hit.
#include "biokern/align/search.hpp"

#include <numeric>

#include "align/cases.hpp"
#include "biokern/simulate/sequences.hpp"

namespace biokern::align::testing {
namespace {

using Line = std::tuple<std::uint32_t, std::uint32_t, double, bool, std::string, Index>;

std::vector<Line> lines_of(Context& context, const Case& problem, std::optional<Index> self) {
  const std::vector<std::string_view> queries(problem.queries.begin(), problem.queries.end());
  const std::vector<std::string_view> targets(problem.targets.begin(), problem.targets.end());
  const Hits found = search(context, queries, targets, problem.options, self);
  std::vector<Line> lines;
  lines.reserve(found.hits.size());
  for (const Hit& hit : found.hits)
    lines.emplace_back(hit.query, hit.target, hit.score, hit.reverse, to_string(hit.cigar), found.best[hit.query].ties);
  return lines;
}

std::vector<Line> expected_lines(Context& context, const Case& problem, std::optional<Index> self) {
  const Options& options = problem.options;
  std::array strands{problem, problem};
  for (Case& strand : strands) {
    strand.options.strand = Strand::plus;
    strand.options.top.reset();
    strand.options.min_score = strand.options.min_identity = std::nullopt;
  }
  for (std::string& query : strands[1].queries)
    query = options.strand == Strand::both ? reverse_complement(query) : query;
  const std::array results{strands[0].run(context), strands[1].run(context)};
  std::vector<Line> lines;
  for (std::uint32_t q = 0; q < problem.queries.size(); ++q) {
    std::vector<Line> own;
    for (std::uint32_t t = 0; t < problem.targets.size(); ++t) {
      if (options.paired ? t != q : self && (options.top ? t == q : t <= q)) continue;
      const std::size_t i = options.paired ? q : q * problem.targets.size() + t;
      const bool reverse = results[1].scores[i] > results[0].scores[i];
      const Result& result = results.at(reverse ? 1 : 0);
      const CigarView cigar = options.score_only ? CigarView() : result.cigars[i];
      const Summary summary(strands.at(reverse ? 1 : 0).queries[q], problem.targets[t], cigar, result.settings);
      if (result.scores[i] >= options.min_score && summary.identity() >= options.min_identity)
        own.emplace_back(q, t, result.scores[i], reverse, to_string(cigar), 0);
    }
    const auto score_of = [](const Line& line) { return std::get<2>(line); };
    const Index ties =
        own.empty() ? 0 : std::ranges::count(own, score_of(std::ranges::max(own, {}, score_of)), score_of);
    if (options.top) std::ranges::stable_sort(own, std::greater(), score_of);
    own.resize(std::min<std::size_t>(own.size(), options.top.value_or(INT32_MAX)));
    for (Line& line : own) std::get<5>(line) = ties;
    lines.insert(lines.end(), own.begin(), own.end());
  }
  return lines;
}

/// Related sequences on both strands, with repeats among the targets, and thresholds that some of them just reach.
std::pair<Case, std::optional<Index>> random_search(int seed, int count, int longest) {
  Random random(seed);
  Case problem = seed % 3 == 0 ? random_local_case(seed, count, longest) : random_case(seed, count, longest);
  Options& options = problem.options;
  const bool has_bases = std::ranges::all_of(problem.targets,
                                             [](const std::string& target) {
                                               return target.find_first_of("EFILPQZ") == std::string::npos;
                                             }) &&
                         options.matrix != "BLOSUM62";
  for (std::size_t t = 0; !options.paired && t < problem.queries.size(); ++t)
    problem.targets.push_back(problem.targets[t]);
  const bool is_self = !options.paired && random.below(4) == 0;
  if (is_self) problem.queries = problem.targets;
  if (has_bases && options.match && random.below(2) == 0) options.ambiguity = Ambiguity::iupac;
  if (random.below(3) == 0) {
    const std::vector<double> scores = problem.expected().scores;
    options.min_score = scores[random.below(std::ssize(scores))];
  }
  if (has_bases && longest > 30 && random.below(3) != 0) {
    options.strand = Strand::both;
    options.unknown_as = "N";
    for (std::size_t q = 0; q < problem.queries.size() && !is_self; q += 2)
      problem.queries[q] = reverse_complement(problem.queries[q]);
  }
  if (!options.paired && random.below(4) != 0) options.top = 1 + random.below(3);
  if (random.below(3) == 0) options.min_identity = std::array{0.5, 0.9, 1.0}.at(random.below(3));
  options.score_only = !options.min_identity && random.below(3) == 0;
  return {problem, is_self ? std::optional<Index>(0) : std::nullopt};
}

void expect_searches(Context& context, Backend oracle, int seeds, int count, int longest) {
  Context other({oracle});
  for (int seed = 0; seed < seeds; ++seed) {
    const auto [problem, self] = random_search(seed, count, longest);
    ASSERT_EQ(lines_of(context, problem, self), expected_lines(other, problem, self)) << "seed " << seed;
  }
}

TEST(Search, TheReferenceKeepsWhatAFilterWould) {
  Context context({Backend::reference});
  expect_searches(context, Backend::reference, 400, 6, 12);
}

TEST(Search, TheCpuKeepsWhatAFilterWould) {
  Context context({Backend::cpu}, 3);
  expect_searches(context, Backend::reference, 90, 12, 70);
  expect_searches(context, Backend::cpu, 20, 70, 120);
  expect_searches(context, Backend::cpu, 10, 2, 3500);
}

TEST(Search, HitsAndTiesAreGatheredAcrossTiles) {
  const auto pairs = simulate::sequences({.pairs = 4500, .length = 12});
  Case problem{{pairs.queries.end() - 600, pairs.queries.end()}, pairs.targets, {.score_only = true, .top = 2}};
  Context context({Backend::cpu});
  const std::vector<Line> all = lines_of(context, problem, {});
  problem.queries.resize(20);
  const std::vector<Line> first = expected_lines(context, problem, {});
  EXPECT_EQ(std::vector(all.begin(), all.begin() + 40), first);
  EXPECT_EQ(all.size(), 1200);
}

class SearchCuda : public test::GpuTest {};

TEST_F(SearchCuda, KeepsWhatAFilterWould) { expect_searches(gpu(), Backend::cpu, 12, 150, 60); }
TEST_F(SearchCuda, KeepsWhatAFilterWouldLarge) {
  expect_searches(gpu(), Backend::cpu, 200, 200, 120);
  expect_searches(gpu(), Backend::cpu, 20, 2, 3500);
}

TEST(Search, ContradictionsAreRefused) {
  Context context({Backend::cpu});
  const auto with = [&](const Options& options, std::string_view letters = "ACGT") {
    return [&context, options, letters] { static_cast<void>(search(context, {&letters, 1}, {&letters, 1}, options)); };
  };
  EXPECT_THAT(with({.strand = Strand::both}, "MKWLE"), test::refuses("needs nucleotides"));
  EXPECT_THAT(with({.match = 1, .mismatch = -1, .strand = Strand::both}, "MKWLE"), test::refuses("'L' at position 4"));
  EXPECT_THAT(with({.matrix = "PAM30", .ambiguity = Ambiguity::iupac}), test::refuses("needs nucleotides"));
  EXPECT_THAT(with({.free_ends = Ends::all(), .mode = Mode::local}), test::refuses("leave out --end-gaps"));
  EXPECT_THAT(with({.match = 0, .mismatch = -1, .mode = Mode::local}), test::refuses("positive --match"));
  EXPECT_THAT(with({.paired = true, .top = 1}), test::refuses("just one"));
  EXPECT_THAT(with({.score_only = true, .min_identity = 0.5}), test::refuses("leave out --score-only"));
  EXPECT_THAT(with({.min_identity = 97}), test::refuses("give 0.97"));
  EXPECT_THAT([&] { static_cast<void>(pairwise(context, "A", "A", {.top = 1})); }, test::refuses("call search"));
}

TEST(Ambiguity, CodesThatOverlapAreNeitherMatchNorMismatch) {
  Context context({Backend::cpu});
  constexpr std::string_view kQuery = "ACGTNNACYTRCGT";
  constexpr std::string_view kTarget = "ACGTANACCTCCGT";
  const Result result = pairwise(context, {&kQuery, 1}, {&kTarget, 1});
  EXPECT_EQ(result.scores[0], 10 * 2 - 4);
  const Summary summary(kQuery, kTarget, result.cigars[0], result.settings);
  EXPECT_EQ(std::tuple(summary.matches, summary.mismatches, summary.uncertain), std::tuple(10, 1, 3));
  EXPECT_DOUBLE_EQ(summary.identity(), 10.0 / 11);
  EXPECT_EQ(pairwise(context, kQuery, kTarget, scored(2, -4, 6, 2)).score, 11 * 2 - 3 * 4);
}

TEST(Ambiguity, ADoubtfulSideFollowsTheOther) {
  const std::string bases = simulate::sequences({.pairs = 1, .length = 200}).targets[0];
  const std::string protein =
      simulate::sequences({.pairs = 1, .length = 200, .alphabet = simulate::Alphabet::protein}).targets[0];
  const auto matrix_for = [](std::string_view query, std::string_view target) {
    return resolve({}, {&query, 1}, {&target, 1}).matrix;
  };
  EXPECT_EQ(matrix_for("WSNRYKMGARHVB", bases), "");
  EXPECT_EQ(matrix_for("WSNRYKMGARHVB", protein), "BLOSUM62");
  EXPECT_EQ(matrix_for("GATTACA", protein), "BLOSUM62");
  EXPECT_THAT([&] { matrix_for(protein, bases); }, test::refuses("the targets look like nucleotides"));
}

TEST(Statistics, AreThoseThatBlastPrints) {
  const auto of = [](Options options) {
    options.mode = Mode::local;
    return Statistics::of(options);
  };
  const Statistics blastp = of(scored("EBLOSUM62", 12, 1)).value_or(Statistics{});
  EXPECT_NEAR(blastp.bits(100), 43.1, 0.05);
  EXPECT_NEAR(blastp.evalue(100, 300, 1000000), 0.041 * 3e8 * std::exp(-26.7), 1e-12);
  EXPECT_EQ(of(scored(2, -4, 6, 2)).value_or(Statistics{}).lambda, 0.645);
  EXPECT_TRUE(of(scored("NCBI-BLOSUM80", 11, 1)));
  EXPECT_FALSE(of(scored("BLOSUM80", 11, 1)));
  EXPECT_FALSE(of(scored("BLOSUM62", 10, 0.5)));
  EXPECT_FALSE(Statistics::of(scored("BLOSUM62", 12, 1)));
}

}  // namespace
}  // namespace biokern::align::testing
