#include "biokern/align.hpp"

#include <algorithm>
#include <charconv>

#include "align/solve.hpp"
#include "core/fail.hpp"

namespace biokern::align {

std::string to_string(CigarView cigar) {
  constexpr std::size_t kLongestRun = 10;
  std::string text(cigar.size() * kLongestRun, ' ');
  char* end = text.data();
  for (const Run run : cigar) {
    end = std::to_chars(end, end + kLongestRun, run.length()).ptr;
    *end++ = run.symbol();
  }
  text.resize(end - text.data());
  return text;
}

Result pairwise(Context& context, Sequences queries, Sequences targets, const Options& options) {
  if (options.drops_pairs() || options.strand == Strand::both) {
    refuse("--strand both, --top, --min-score and --min-identity choose among pairs; call search instead of pairwise");
  }
  return solve_all(context, queries, targets, options);
}

Alignment pairwise(Context& context, std::string_view query, std::string_view target, const Options& options) {
  const Result result = pairwise(context, Sequences(&query, 1), Sequences(&target, 1), options);
  const CigarView cigar = options.score_only ? CigarView() : result.cigars.front();
  return {result.scores.front(), {cigar.begin(), cigar.end()}};
}

}  // namespace biokern::align
