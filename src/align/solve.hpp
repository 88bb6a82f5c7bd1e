// Answering a job on the back end that suits it.
#pragma once

#include "align/job.hpp"

namespace biokern::align {

/// Where a job's sequences are best encoded.
[[nodiscard]] Memory memory_for(const Context& context);

/// The scores of the pending pairs, and what `traces` and `locates` ask for.
void fill(Context& context, Job& job);
/// The same, with the CIGARs of local alignments too.
void solve(Context& context, Job& job);
/// Every pair, as `pairwise` gives them.
[[nodiscard]] Result solve_all(Context& context, Sequences queries, Sequences targets, const Options& options);

/// Scores every query against every target. Returns those pairs, at least, that reach both `least` and their query's
/// `keep`-th best score, with those of one query as neighbours.
[[nodiscard]] std::vector<Scored> shortlist(Context& context, Job& job, Index keep, Score least);

}  // namespace biokern::align
