// Needleman-Wunsch with Gotoh's affine gaps, cell by cell. With gap_open = gap_extend it is the paper's recurrence.
// Smith-Waterman differs in that no cell falls below 0, and the best cell may lie anywhere.
#include <algorithm>

#include "align/backends.hpp"
#include "core/fail.hpp"

namespace biokern::align::reference {
namespace {

constexpr Score kImpossible = INT64_MIN / 4;
constexpr Index kMostTracedCells = Index{1} << 32;

/// The last step of the best path to a cell, and whether the best gaps that end there are longer than one letter.
struct Step {
  enum Kind : std::uint8_t { letters, insertion, deletion };
  Kind kind : 2;
  bool long_insertion : 1;
  bool long_deletion : 1;
};

/// Fills the matrix, recording `steps` unless that is empty.
Finish fill(Context& context, const Scheme& scheme, Codes query, Codes target, std::span<Step> steps) {
  const Index rows = std::ssize(query);
  const Index columns = std::ssize(target);
  const GapCost gap = scheme.gap;
  // A gap along the last row or column is an overhang, so it may not slip through at a lower inner price.
  const Index row_without_gaps = scheme.is_dearer(scheme.target_end) ? rows : -1;
  const Index column_without_gaps = scheme.is_dearer(scheme.query_end) ? columns : -1;

  std::vector<Score> best(columns + 1);
  std::vector<Score> inserting(columns + 1, kImpossible);
  for (Index j = 0; j <= columns; ++j) best[j] = -scheme.target_start(j);
  std::vector<Score> last_column{best[columns]};
  const Score lowest = scheme.local ? 0 : kImpossible;
  Finish peak{.value = 0};
  for (Index i = 1; i <= rows; ++i) {
    context.check_cancelled();
    Score diagonal = std::exchange(best[0], -scheme.query_start(i));
    Score deleting = kImpossible;
    for (Index j = 1; j <= columns; ++j) {
      const bool long_insertion = inserting[j] - gap.extend > best[j] - gap.open;
      const bool long_deletion = deleting - gap.extend > best[j - 1] - gap.open;
      inserting[j] = j == column_without_gaps ? kImpossible : std::max(inserting[j] - gap.extend, best[j] - gap.open);
      deleting = i == row_without_gaps ? kImpossible : std::max(deleting - gap.extend, best[j - 1] - gap.open);
      const Score paired = diagonal + scheme.substitution[query[i - 1]][target[j - 1]];
      diagonal = std::exchange(best[j], std::max({paired, inserting[j], deleting, lowest}));
      if (scheme.local && (best[j] > peak.value || (best[j] == peak.value && j < peak.column))) peak = {best[j], i, j};
      if (steps.empty()) continue;
      const auto kind = best[j] == paired ? Step::letters : best[j] == inserting[j] ? Step::insertion : Step::deletion;
      steps[(i - 1) * columns + j - 1] = {kind, long_insertion, long_deletion};
    }
    last_column.push_back(best[columns]);
  }
  if (scheme.local) return peak;

  Finish finish;
  for (Index j = 0; j < columns; ++j) finish.offer(best[j] - scheme.target_end(columns - j), rows, j);
  for (Index i = 0; i <= rows; ++i) finish.offer(last_column[i] - scheme.query_end(rows - i), i, columns);
  return finish;
}

Cigar trace(Codes query, Codes target, std::span<const Step> steps, Finish finish) {
  const Index columns = std::ssize(target);
  std::vector<Operation> backwards(query.size() - finish.row, Operation::insertion);
  backwards.insert(backwards.end(), columns - finish.column, Operation::deletion);
  Index i = finish.row;
  Index j = finish.column;
  const auto step = [&] { return steps[(i - 1) * columns + j - 1]; };
  while (i > 0 && j > 0) {
    if (step().kind == Step::letters) {
      backwards.push_back(query[--i] == target[--j] ? Operation::equal : Operation::different);
    } else if (step().kind == Step::insertion) {
      for (bool more = true; more; --i) {
        more = step().long_insertion;
        backwards.push_back(Operation::insertion);
      }
    } else {
      for (bool more = true; more; --j) {
        more = step().long_deletion;
        backwards.push_back(Operation::deletion);
      }
    }
  }
  backwards.insert(backwards.end(), i, Operation::insertion);
  backwards.insert(backwards.end(), j, Operation::deletion);

  Cigar cigar;
  for (auto first = backwards.rbegin(); first != backwards.rend();) {
    const auto last = std::find_if(first, backwards.rend(), [&](Operation other) { return other != *first; });
    cigar.push_back(Run::of(*first, last - first));
    first = last;
  }
  return cigar;
}

}  // namespace

void align(Context& context, Job& job) {
  job.list(context);
  std::vector<Step> steps;
  for (const Pair pair : job.pending) {
    if (job.traces() && job.cells(pair) > kMostTracedCells) {
      refuse("the reference aligner keeps a byte for each of the {} x {} cells; use another device or score-only",
             job.rows(pair), job.columns(pair));
    }
    const Codes query = job.queries[pair.query];
    const Codes target = job.targets[pair.target];
    steps.resize(job.traces() ? job.cells(pair) : 0);
    const Finish finish = fill(context, job.scheme, query, target, steps);
    job.set_score(pair, finish.value);
    if (job.locates()) job.ends[pair.index] = static_cast<int>(finish.column);
    if (job.traces()) job.cigars->copy(pair.index, trace(query, target, steps, finish));
  }
}

}  // namespace biokern::align::reference
