#include "align/cases.hpp"

#include <algorithm>
#include <cmath>

namespace biokern::align::testing {
namespace {

std::string random_text(Random& random, std::string_view letters, Index length) {
  std::string text(length, ' ');
  for (char& letter : text) letter = letters[random.below(std::ssize(letters))];
  return text;
}

/// Substitutions, short gaps and now and then a long one.
std::string mutated(Random& random, std::string text, std::string_view letters) {
  const double rate = std::pow(random.uniform(), 3) * 0.4;
  for (Index edits = random.below(3) + static_cast<Index>(rate * static_cast<double>(text.size())); edits > 0;
       --edits) {
    const Index length = random.below(40) == 0 ? random.below(std::ssize(text) / 3 + 1) : 1 + random.below(2);
    const Index kind = random.below(4);
    const Index place = random.below(12) == 0 ? 0 : random.below(std::ssize(text) + 1);
    text.replace(place, kind == 0 ? 0 : length, random_text(random, letters, kind == 1 ? 0 : length));
  }
  return text;
}

Options random_scoring(Random& random, bool protein) {
  // The largest leave 8-bit differences, or land on their limit.
  const std::vector<std::pair<double, double>> gaps{{1, 1}, {0, 0},  {2, 2},  {3, 1},  {6, 2},   {11, 1},     {10, 0.5},
                                                    {4, 0}, {43, 1}, {44, 1}, {64, 3}, {60, 60}, {12.3, 0.7}, {900, 2}};
  const auto [open, extend] = gaps[random.below(std::ssize(gaps))];
  const std::vector<std::pair<double, double>> letters{{1, -1},  {0, -1},  {2, -4},  {0, -4}, {5, -1},
                                                       {1, -29}, {83, -7}, {-1, -2}, {1, 1}};
  const auto [match, mismatch] = letters[random.below(std::ssize(letters))];
  Options options = scored(match, mismatch, open, extend);
  if (random.below(3) < (protein ? 2 : 1)) options = scored(protein ? "BLOSUM62" : "NUC.4.4", open, extend);
  if (random.below(2) == 0) return options;
  options.free_ends = {random.below(2) == 0, random.below(2) == 0, random.below(2) == 0, random.below(2) == 0};
  if (options.free_ends != Ends{} && random.below(3) == 0) {
    options.end_gap_open = std::floor(random.uniform(0, open + 0.5));
    options.end_gap_open = std::min(options.end_gap_open, open);
    options.end_gap_extend = random.below(2) == 0 ? extend : 0;
  }
  return options;
}

}  // namespace

Result Case::run(Context& context) const {
  const std::vector<std::string_view> first(queries.begin(), queries.end());
  const std::vector<std::string_view> second(targets.begin(), targets.end());
  return pairwise(context, first, second, options);
}

Result Case::expected() const {
  Context reference({Backend::reference});
  return run(reference);
}

Options scored(double match, double mismatch, double open, double extend, Ends free_ends) {
  return {.match = match, .mismatch = mismatch, .gap_open = open, .gap_extend = extend, .free_ends = free_ends};
}

Options scored(const std::string& matrix, double open, double extend, Ends free_ends) {
  return {.matrix = matrix, .gap_open = open, .gap_extend = extend, .free_ends = free_ends};
}

Case random_case(std::uint64_t seed, int count, int longest) {
  Random random(seed);
  const std::vector<std::string_view> alphabets{"AC", "ACGT", "ACGT", "ACGTNRY", "ACDEFGHIKLMNPQRSTVWYBZX*"};
  const std::string_view letters = alphabets[random.below(std::ssize(alphabets))];
  Case problem{.options = random_scoring(random, letters.size() > 20)};
  problem.options.paired = random.below(3) != 0;
  const Index shortest = random.below(2) == 0 ? 0 : longest * 3 / 4;
  const auto fresh = [&] { return random_text(random, letters, shortest + random.below(longest - shortest + 1)); };
  for (Index i = 1 + random.below(count); i > 0; --i) {
    problem.queries.push_back(fresh());
    problem.targets.push_back(random.below(5) == 0 ? fresh() : mutated(random, problem.queries.back(), letters));
  }
  if (!problem.options.paired)
    problem.queries.resize(std::min<std::size_t>(problem.queries.size(), 1 + random.below(3)));
  return problem;
}

Case random_local_case(std::uint64_t seed, int count, int longest) {
  Case problem = random_case(seed, count, longest);
  Options& options = problem.options;
  options.mode = Mode::local;
  options.free_ends = {};
  options.end_gap_open = options.end_gap_extend = 0;
  if (options.match && *options.match <= 0) options.match = 1;
  Random random(seed + 1);
  for (auto* side : {&problem.queries, &problem.targets}) {
    for (std::string& text : *side) {
      if (random.below(3) == 0) text.insert(0, random_text(random, "AC", random.below(longest / 2 + 1)));
      if (random.below(3) == 0) text += random_text(random, "AC", random.below(longest / 2 + 1));
    }
  }
  return problem;
}

double rescore(const std::string& query, const std::string& target, CigarView cigar, const Options& options) {
  const auto matrix = options.custom_matrix ? options.custom_matrix : built_in_matrix(options.matrix);
  const Ends ends = options.free_ends;
  double score = 0;
  std::size_t i = 0;
  std::size_t j = 0;
  for (std::size_t k = 0; k < cigar.size(); ++k) {
    const char symbol = cigar[k].symbol();
    const Index length = cigar[k].length();
    if (length == 0 || (k > 0 && cigar[k - 1].symbol() == symbol)) return NAN;
    if (symbol == 'I' || symbol == 'D') {
      const auto price = [&](bool is_free) {
        const auto more = static_cast<double>(length - 1);
        return is_free ? options.end_gap_open + more * options.end_gap_extend
                       : *options.gap_open + more * *options.gap_extend;
      };
      const double as_start = price(symbol == 'I' ? ends.query_start : ends.target_start);
      const double as_end = price(symbol == 'I' ? ends.query_end : ends.target_end);
      score -= cigar.size() == 1       ? std::min(as_start, as_end)
               : k == 0                ? as_start
               : k + 1 == cigar.size() ? as_end
                                       : price(false);
      (symbol == 'I' ? i : j) += length;
      continue;
    }
    for (Index n = 0; n < length; ++n, ++i, ++j) {
      if (i >= query.size() || j >= target.size() || (query[i] == target[j]) != (symbol == '=')) return NAN;
      score += matrix ? *matrix->score(query[i], target[j]) : symbol == '=' ? *options.match : *options.mismatch;
    }
  }
  return i == query.size() && j == target.size() ? score : NAN;
}

void expect_result(Context& context, Case problem, const Result& expected, std::initializer_list<Strategy> strategies) {
  for (const Strategy strategy : strategies) {
    SCOPED_TRACE("strategy " + std::to_string(static_cast<int>(strategy)));
    problem.options.strategy = strategy;
    problem.options.score_only = true;
    ASSERT_EQ(problem.run(context).scores, expected.scores);
    problem.options.score_only = false;
    const Result result = problem.run(context);
    ASSERT_EQ(result.scores, expected.scores);
    ASSERT_EQ(result.cigars.size(), expected.cigars.size());
    for (std::size_t i = 0; i < expected.cigars.size(); ++i) {
      ASSERT_EQ(to_string(result.cigars[i]), to_string(expected.cigars[i])) << "pair " << i;
    }
  }
}

}  // namespace biokern::align::testing
