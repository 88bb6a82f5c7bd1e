// What the back ends work on: encoded sequences, the pairs among them, and where answers go.
#pragma once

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

  std::shared_ptr<std::byte> storage;
  Memory memory = Memory::host;
  Index bytes = 0;
  Pooled<Index> starts;
  Pooled<int> lengths;
  /// Every code is below this, which is at least 2.
  int letters = 2;
  /// Of the sequences' lengths.
  Index total = 0;
  bool has_empty = false;

  [[nodiscard]] Index size() const { return std::ssize(starts); }
  [[nodiscard]] const Code* data() const { return reinterpret_cast<const Code*>(storage.get()); }
  [[nodiscard]] Codes operator[](Index i) const { return {data() + starts[i], static_cast<std::size_t>(lengths[i])}; }
};

/// Throws UnknownLetter for the first letter without a code.
[[nodiscard]] Encoded encode(Context& context, Sequences sequences, const Scheme& scheme, bool are_queries,
                             Memory memory = Memory::host);

/// A place in the result, and the sequences that meet there.
struct Pair {
  std::uint32_t index;
  std::uint32_t query;
  std::uint32_t target;
};

struct Job {
  /// Throws InvalidInput. The sequences are encoded into `memory`, which is host or pinned.
  Job(Context& context, Sequences query_text, Sequences target_text, const Options& options,
      Memory memory = Memory::host);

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
  /// The size of their matrices.
  double pending_cells = 0;

  [[nodiscard]] bool traces() const { return !result.settings.score_only; }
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
  /// From the final value of G.
  void set_shifted_score(Pair pair, Score value) {
    set_score(pair, value - (Score{rows(pair)} + columns(pair)) * scheme.gap.extend);
  }
};

}  // namespace biokern::align
