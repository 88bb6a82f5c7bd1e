// The reference against every possible alignment, and against known answers.
#include <algorithm>
#include <cmath>

#include "align/cases.hpp"
#include "biokern/align/search.hpp"
#include "biokern/simulate/sequences.hpp"

namespace biokern::align::testing {
namespace {

/// Tries all alignments, in the order of the tie rule for charged ends, and keeps the first of the best.
struct BruteForce {
  std::string query;
  std::string target;
  Options options;
  double best = -INFINITY;
  Cigar best_cigar;

  void extend(Index i, Index j, const Cigar& suffix) {
    if (i == 0 && j == 0) {
      const double score = rescore(query, target, suffix, options);
      if (score > best + 1e-9) {
        best = score;
        best_cigar = suffix;
      }
    }
    const auto prepend = [&](Operation operation, Index length) {
      Cigar longer = suffix;
      if (longer.empty() || longer.front().operation() != operation)
        longer.insert(longer.begin(), Run::of(operation, 0));
      longer.front() = Run::of(operation, longer.front().length() + length);
      extend(i - (operation == Operation::deletion ? 0 : length), j - (operation == Operation::insertion ? 0 : length),
             longer);
    };
    // With linear gaps a long gap is a series of short ones; otherwise one gap never follows its like.
    const bool is_linear = options.gap_open == options.gap_extend;
    const auto longest = [&](Operation gap, Index room) -> Index {
      if (is_linear) return std::min<Index>(room, 1);
      return !suffix.empty() && suffix.front().operation() == gap ? 0 : room;
    };
    if (i > 0 && j > 0) prepend(query[i - 1] == target[j - 1] ? Operation::equal : Operation::different, 1);
    for (Index length = 1; length <= longest(Operation::insertion, i); ++length) prepend(Operation::insertion, length);
    for (Index length = 1; length <= longest(Operation::deletion, j); ++length) prepend(Operation::deletion, length);
  }
};

TEST(Reference, FindsTheBestOfAllAlignmentsAndKeepsTheTieRule) {
  Context context({Backend::reference});
  for (int seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    Case problem = random_case(seed, 1, 5);
    if (seed % 4 == 0 && problem.options.free_ends != Ends{})
      problem.options.end_gap_open = *problem.options.gap_open + 2;
    BruteForce all{problem.queries[0], problem.targets[0].substr(0, 6), problem.options};
    all.extend(std::ssize(all.query), std::ssize(all.target), {});
    const Alignment found = pairwise(context, all.query, all.target, all.options);
    ASSERT_NEAR(found.score, all.best, 1e-9);
    ASSERT_NEAR(rescore(all.query, all.target, found.cigar, all.options), all.best, 1e-9);
    if (all.options.free_ends == Ends{}) {
      ASSERT_EQ(to_string(found.cigar), to_string(all.best_cigar));
    }
  }
}

TEST(Reference, ALocalAlignmentIsTheFirstBestGlobalOneOfAnyTwoParts) {
  Context context({Backend::reference});
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const Case problem = random_local_case(seed, 1, 6);
    const std::string& query = problem.queries[0];
    const std::string& target = problem.targets[0];
    // The target's parts in the order of the tie rule, after the empty one.
    Case parts{{""}, {""}, problem.options};
    parts.options.mode = Mode::global;
    parts.options.paired = false;
    std::vector<Range> places{{}};
    for (Index end = 1; end <= std::ssize(target); ++end) {
      for (Index begin = end - 1; begin >= 0; --begin) places.push_back({begin, end});
    }
    for (const Range place : std::span(places).subspan(1))
      parts.targets.push_back(target.substr(place.begin, place.size()));
    for (std::size_t end = 1; end <= query.size(); ++end) {
      for (std::size_t begin = 0; begin < end; ++begin) parts.queries.push_back(query.substr(begin, end - begin));
    }
    const std::vector<double> scores = parts.expected().scores;
    const double best = std::ranges::max(scores);
    std::size_t first = places.size();
    for (std::size_t i = 0; i < scores.size(); ++i)
      first = scores[i] == best ? std::min(first, i % places.size()) : first;

    const Alignment found = pairwise(context, query, target, problem.options);
    const Summary part(query, target, found.cigar, problem.options);
    ASSERT_EQ(found.score, best);
    ASSERT_EQ(part.target, places[first]);
    ASSERT_NEAR(rescore(query.substr(part.query.begin, part.query.size()),
                        target.substr(part.target.begin, part.target.size()), part.runs, parts.options),
                best, 1e-9);
  }
}

TEST(Reference, EveryCigarRescoresToItsScore) {
  for (int seed = 0; seed < 150; ++seed) {
    const Case problem = random_case(seed, 10, 120);
    const Result result = problem.expected();
    for (std::size_t i = 0; i < result.scores.size(); ++i) {
      const std::size_t targets = problem.targets.size();
      ASSERT_NEAR(rescore(problem.queries[problem.options.paired ? i : i / targets], problem.targets[i % targets],
                          result.cigars[i], problem.options),
                  result.scores[i], 1e-6)
          << "seed " << seed << ", pair " << i;
    }
  }
}

TEST(Reference, ScoresAtLeastAsWellAsTheSimulatedEdits) {
  const auto pairs = simulate::sequences({.pairs = 30});
  Case problem{pairs.queries, pairs.targets, scored(2, -4, 6, 2)};
  problem.options.paired = true;
  const Result result = problem.expected();
  for (std::size_t i = 0; i < pairs.truth.size(); ++i) {
    const double truth = rescore(pairs.queries[i], pairs.targets[i], pairs.truth[i], problem.options);
    EXPECT_GE(result.scores[i], truth);
    EXPECT_LT(result.scores[i], truth + 40);
  }
}

}  // namespace
}  // namespace biokern::align::testing
