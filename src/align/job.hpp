// What the back ends work on: encoded sequences, the pairs among them, and where answers go.
#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <span>

#include "align/cigar_store.hpp"
#include "align/scheme.hpp"
#include "align/shifted.hpp"
#include "core/function_ref.hpp"

namespace biokern::align {

using Codes = std::span<const Code>;

/// Sequences as codes in one block. Each starts at a multiple of `kAlignment`, and the gaps between hold code 0.
struct Encoded {
  static constexpr Index kAlignment = 16;
  /// Readable bytes, with valid codes, before the first sequence and after the last.
  static constexpr Index kMargin = 128;

  Pooled<Code> storage;
  Memory memory = Memory::host;
  Index bytes = 0;
  Pooled<Index> starts;
  Pooled<int> lengths;
  /// No code of each is larger.
  Pooled<Code> largest;
  /// Every code is below this, which is at least 2.
  int letters = 2;
  /// Of the sequences' lengths.
  Index total = 0;
  Index longest = 0;
  bool has_empty = false;

  [[nodiscard]] Index size() const { return std::ssize(starts); }
  [[nodiscard]] const Code* data() const { return storage.data(); }
  [[nodiscard]] Codes operator[](Index i) const { return {data() + starts[i], static_cast<std::size_t>(lengths[i])}; }
};

/// Throws UnknownLetter for the first letter without a code.
[[nodiscard]] Encoded encode(Context& context, Sequences sequences, const Scheme& scheme, bool are_queries,
                             Memory memory = Memory::host);

/// Throws InvalidInput if there are too many for one Result, or `paired` sides are unequal.
[[nodiscard]] std::size_t count_pairs(Sequences queries, Sequences targets, bool paired);

/// A place in the result, and the sequences that meet there.
struct Pair {
  std::uint32_t index;
  std::uint32_t query;
  std::uint32_t target;
};

/// A pair by its index, and its score in whole numbers.
struct Scored {
  std::uint32_t index;
  Score score;
};

/// The score of a pair that is known to stay below its floor.
inline constexpr double kBelowFloor = -std::numeric_limits<double>::infinity();

struct Job {
  /// Throws InvalidInput. The sequences are encoded into `memory`, which is host or pinned. No pair is posed yet.
  Job(Context& context, Sequences query_letters, Sequences target_letters, const Options& options,
      Memory memory = Memory::host);

  /// Poses the pairs of `pairwise`, in place of any earlier ones.
  void pose_all(Context& context);
  /// Poses `pairs`, whose indices count from 0. Those of one query should be neighbours.
  void pose(Context& context, Pooled<Pair> pairs);
  /// Makes room for the answers of an unlisted grid, and lists its pairs.
  void list(Context& context);

  Sequences query_text;
  Sequences target_text;
  /// `settings` is resolved; the back ends fill in the rest.
  Result result;
  /// Behind `result.cigars`; null for scores alone.
  std::shared_ptr<CigarStore> cigars;
  Scheme scheme;
  Encoded queries;
  Encoded targets;
  /// Empty if only the reference can handle the scoring.
  std::optional<Shifted> shifted;
  /// The pairs without an answer yet. None has an empty sequence.
  Pooled<Pair> pending;
  /// Whether those are every query with every target, indexed as in a Result.
  bool is_grid = false;
  /// The GPU scores a grid without a list, so `pending` stays empty until `list` is called.
  bool is_unlisted = false;
  /// The size of their matrices.
  double pending_cells = 0;
  /// Empty, or for each pair a score below which kBelowFloor will do as its answer.
  std::vector<Score> floors;
  /// With `locates`, for each pair: the fewest leading letters of the target that hold a best local alignment.
  std::vector<int> ends;

  /// Whether the back ends owe CIGARs. Of local alignments they find only the `ends`; local.hpp does the rest.
  [[nodiscard]] bool traces() const { return !result.settings.score_only && !scheme.local; }
  [[nodiscard]] bool locates() const { return !result.settings.score_only && scheme.local; }
  /// Whether the pair's letters score as `Shifted::match` and `mismatch`.
  [[nodiscard]] bool compares(Pair pair) const {
    return std::max(queries.largest[pair.query], targets.largest[pair.target]) < shifted->compared;
  }
  [[nodiscard]] Strategy strategy() const {
    return result.settings.method == Method::paper ? Strategy::window : result.settings.strategy;
  }
  [[nodiscard]] int rows(Pair pair) const { return queries.lengths[pair.query]; }
  [[nodiscard]] int columns(Pair pair) const { return targets.lengths[pair.target]; }
  [[nodiscard]] Index cells(Pair pair) const { return Index{rows(pair)} * columns(pair); }

  /// Takes the pairs for which `is_answered` holds out of `pending`.
  void settle(FunctionRef<bool(Pair)> is_answered);

  void set_score(Pair pair, Score score) {
    result.scores[pair.index] = static_cast<double>(score) / static_cast<double>(scheme.scale);
  }
  /// The final value of G, less the score.
  [[nodiscard]] Score shift_of(Pair pair) const { return (Score{rows(pair)} + columns(pair)) * scheme.gap.extend; }
  void set_shifted_score(Pair pair, Score value) { set_score(pair, value - shift_of(pair)); }
  void set_local_score(Pair pair, Score score, int end) {
    set_score(pair, score);
    if (locates()) ends[pair.index] = end;
  }
  /// The least final value of G that is of interest.
  [[nodiscard]] Score shifted_floor(Pair pair) const {
    return floors.empty() ? kNoFloor : floors[pair.index] + shift_of(pair);
  }
  [[nodiscard]] Score whole_score(std::size_t index) const {
    const double score = result.scores[index];
    return score == kBelowFloor ? INT64_MIN : std::llround(score * static_cast<double>(scheme.scale));
  }

  static constexpr Score kNoFloor = INT64_MIN / 4;

 private:
  /// Makes room for the answers of `pending`, and gives those of pairs with an empty sequence.
  void prepare(Context& context);
};

}  // namespace biokern::align
