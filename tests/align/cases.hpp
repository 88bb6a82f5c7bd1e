// Seeded alignment problems, and checks that share no code with the aligner.
#pragma once

#include "biokern/align.hpp"
#include "support/backends.hpp"

namespace biokern::align::testing {

struct Case {
  std::vector<std::string> queries;
  std::vector<std::string> targets;
  Options options;

  [[nodiscard]] Result run(Context& context) const;
  [[nodiscard]] Result expected() const;
};

[[nodiscard]] Options scored(double match, double mismatch, double open, double extend, Ends free_ends = {});
[[nodiscard]] Options scored(const std::string& matrix, double open, double extend, Ends free_ends = {});

/// Random scoring, ends, letters and similarity, with up to `count` sequences of up to `longest` letters a side.
[[nodiscard]] Case random_case(std::uint64_t seed, int count, int longest);

/// The same in the local mode, with unrelated letters around some sequences.
[[nodiscard]] Case random_local_case(std::uint64_t seed, int count, int longest);

/// The score of a CIGAR; NaN if it mislabels a column, repeats an operation or does not consume both sequences.
[[nodiscard]] double rescore(const std::string& query, const std::string& target, CigarView cigar,
                             const Options& options);

/// Expects `expected`, with and without traceback, from each of `strategies`.
void expect_result(Context& context, Case problem, const Result& expected, std::initializer_list<Strategy> strategies);

inline constexpr std::initializer_list<Strategy> kEveryStrategy{Strategy::automatic, Strategy::lanes, Strategy::window,
                                                                Strategy::band, Strategy::wavefront};

}  // namespace biokern::align::testing
