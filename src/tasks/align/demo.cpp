// The alignment section of biokern demo.
#include <fmt/core.h>

#include "biokern/simulate/sequences.hpp"
#include "report/align.hpp"
#include "tasks/demo/sections.hpp"

namespace biokern::tasks {
namespace {

/// For each letter of the query, its partner in the target, or -1.
std::vector<Index> partners(const align::Cigar& cigar) {
  std::vector<Index> result;
  Index column = 0;
  for (const align::Run run : cigar) {
    for (Index k = 0; k < run.length(); ++k) {
      if (run.symbol() != 'D') result.push_back(run.symbol() == 'I' ? -1 : column);
      if (run.symbol() != 'I') ++column;
    }
  }
  return result;
}

}  // namespace

Demonstration demonstrate_alignment(Context& context) {
  const auto pairs = simulate::sequences({.pairs = 1, .length = 256, .mean_gap_length = 4, .seed = 3});
  const std::string& query = pairs.queries.front();
  const std::string& target = pairs.targets.front();
  const align::Alignment found = align::pairwise(context, query, target);
  const auto truly = partners(pairs.truth.front());
  const auto aligned = partners(found.cigar);
  Index same = 0;
  for (std::size_t i = 0; i < query.size(); ++i) same += truly[i] == aligned[i] ? 1 : 0;
  return {"Sequence alignment",
          "A random DNA sequence above a mutated copy. Substitutions are orange and gaps are blue.",
          report::alignment_picture(query, target, pairs.truth.front()),
          report::alignment_picture(query, target, found.cigar),
          {{"Letters paired as in the truth", fmt::format("{} of {}", same, query.size())},
           {"Score", fmt::format("{}", found.score)}}};
}

}  // namespace biokern::tasks
