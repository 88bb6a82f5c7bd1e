// Searching: the pairs that pass a threshold, or each query's best, on either strand.
#pragma once

#include "biokern/align.hpp"

namespace biokern::align {

struct Hit {
  std::uint32_t query = 0;
  std::uint32_t target = 0;
  double score = 0;
  /// It is the query's reverse complement that aligns.
  bool reverse = false;
  /// Along the target; empty with `score_only`.
  CigarView cigar;
};

/// The best of a query's hits.
struct Best {
  /// The first target with the best score.
  Index target = 0;
  double score = 0;
  /// How many targets have that score, also beyond `top`; 0 if the query has no hit.
  Index ties = 0;
};

struct Hits {
  /// Query by query. With `top` best first, and equals in the order of the targets; otherwise all in that order.
  std::vector<Hit> hits;
  /// One for each query.
  std::vector<Best> best;
  /// The options with the automatic values filled in.
  Options settings;
  /// Keeps the CIGARs alive.
  std::shared_ptr<const void> owner;
};

/// Aligns as `pairwise` does, and keeps the hits that `options` ask for. Memory follows those, not the pairs.
///
/// With `self`, queries and targets come from one list, in which query i is target `i + self`. Each query then meets
/// only the later targets, or with `top` all but itself. Throws InvalidInput, or UnknownLetter.
[[nodiscard]] Hits search(Context& context, Sequences queries, Sequences targets, const Options& options = {},
                          std::optional<Index> self = {});

/// Keeps the case; U becomes A, and what is no nucleotide stays as it is.
[[nodiscard]] std::string reverse_complement(std::string_view letters);

/// An alignment without its free overhangs.
struct Summary {
  /// `query` is on the strand that aligns, and `settings` are resolved.
  Summary(std::string_view query_letters, std::string_view target_letters, CigarView cigar, const Options& settings);

  CigarView runs;
  Range query;
  Range target;
  Index matches = 0;
  Index mismatches = 0;
  /// Columns that an ambiguous base leaves undecided.
  Index uncertain = 0;
  Index gaps = 0;
  Index gap_letters = 0;

  [[nodiscard]] Index length() const { return matches + mismatches + uncertain + gap_letters; }
  /// The share of matches among the columns that are not uncertain; 0 if there is none.
  [[nodiscard]] double identity() const {
    return matches == 0 ? 0 : static_cast<double>(matches) / static_cast<double>(length() - uncertain);
  }
};

/// Karlin and Altschul's parameters of local scores between unrelated sequences.
struct Statistics {
  double lambda = 0;
  double k = 0;

  /// Those that BLAST has for these resolved options, if any; none in the global mode.
  [[nodiscard]] static std::optional<Statistics> of(const Options& settings);

  [[nodiscard]] double bits(double score) const;
  /// How many hits that good chance would give.
  [[nodiscard]] double evalue(double score, Index query_letters, Index target_letters) const;
};

}  // namespace biokern::align
