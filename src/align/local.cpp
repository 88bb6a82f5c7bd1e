#include "align/local.hpp"

#include <algorithm>

#include "align/solve.hpp"
#include "core/parallel.hpp"

namespace biokern::align {
namespace {

/// The most letters of the target that the pair's best alignment can span: each one in a gap costs something.
Index longest_span(const Job& job, Pair pair, Score most) {
  const Score extend = job.scheme.gap.extend;
  const Index end = job.ends[pair.index];
  if (extend == 0) return end;
  return std::min(end, job.rows(pair) + (most * job.rows(pair) - job.whole_score(pair.index)) / extend);
}

/// Aligns `stretches[i]` with the query of `pairs[i]`, which is among `queries`, counted from `first`.
Job aligned(Context& context, std::span<const Pair> pairs, Sequences queries, std::uint32_t first, Sequences stretches,
            const Options& options) {
  Job job(context, queries, stretches, options, memory_for(context));
  const Pooled<Pair> posed(context, pairs.size(), memory_for(context));
  for (std::uint32_t i = 0; i < pairs.size(); ++i) posed[i] = {i, pairs[i].query - first, i};
  job.pose(context, posed);
  fill(context, job);
  return job;
}

/// Finishes pairs with a positive score and an end, given the stretches of their targets that hold the alignments.
void trace_some(Context& context, Job& job, std::span<const Pair> pairs, std::vector<std::string_view> stretches) {
  const auto [lowest, highest] = std::ranges::minmax(pairs, {}, &Pair::query);
  const Sequences queries = job.query_text.subspan(lowest.query, highest.query - lowest.query + 1);
  std::vector<std::string> reversed(queries.size() + pairs.size());
  parallel_for(context, std::ssize(reversed), 1 << 10, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) {
      const std::string_view text = i < std::ssize(queries) ? queries[i] : stretches[i - queries.size()];
      reversed[i].assign(text.rbegin(), text.rend());
    }
  });
  const std::vector<std::string_view> views(reversed.begin(), reversed.end());
  Options options = job.result.settings;
  const std::vector<int> spans = aligned(context, pairs, Sequences(views).first(queries.size()), lowest.query,
                                         Sequences(views).last(pairs.size()), options)
                                     .ends;
  for (std::size_t i = 0; i < pairs.size(); ++i) stretches[i].remove_prefix(stretches[i].size() - spans[i]);

  options.mode = Mode::global;
  options.free_ends = {.query_start = true, .query_end = true};
  const Cigars inner = aligned(context, pairs, queries, lowest.query, stretches, options).result.cigars;
  parallel_for(context, std::ssize(pairs), 1 << 10, [&](Range part) {
    Cigar whole;
    for (Index i = part.begin; i < part.end; ++i) {
      const int end = job.ends[pairs[i].index];
      whole.clear();
      if (end > spans[i]) whole.push_back(Run::of(Operation::deletion, end - spans[i]));
      whole.insert(whole.end(), inner[i].begin(), inner[i].end());
      if (end < job.columns(pairs[i])) whole.push_back(Run::of(Operation::deletion, job.columns(pairs[i]) - end));
      job.cigars->copy(pairs[i].index, whole);
    }
  });
}

}  // namespace

void trace_locally(Context& context, Job& job) {
  constexpr Index kMostLetters = Index{128} << 20;
  std::vector<Pair> pairs(job.pending.begin(), job.pending.end());
  fill(context, job);
  const auto scores_nothing = [&](Pair pair) { return job.result.scores[pair.index] == 0; };
  for (const Pair pair : pairs) {
    if (!scores_nothing(pair)) continue;
    job.cigars->copy(pair.index, std::array{Run::of(Operation::deletion, job.columns(pair)),
                                            Run::of(Operation::insertion, job.rows(pair))});
  }
  std::erase_if(pairs, scores_nothing);

  Score most = 0;
  for (const auto& row : job.scheme.substitution) most = std::max(most, std::ranges::max(row));
  for (std::span<const Pair> rest = pairs; !rest.empty();) {
    std::vector<std::string_view> stretches;
    for (Index letters = 0; stretches.size() < rest.size() && letters < kMostLetters;) {
      const Pair pair = rest[stretches.size()];
      const Index span = longest_span(job, pair, most);
      stretches.push_back(job.target_text[pair.target].substr(job.ends[pair.index] - span, span));
      letters += span;
    }
    const std::size_t count = stretches.size();
    trace_some(context, job, rest.first(count), std::move(stretches));
    rest = rest.subspan(count);
  }
}

}  // namespace biokern::align
