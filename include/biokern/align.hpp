// Exact global and local alignment of DNA, RNA and protein sequences.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "biokern/core.hpp"

namespace biokern::align {

/// Substitution scores.
struct Matrix {
  std::string name;
  /// Upper-case letters and `*`, each once.
  std::string letters;
  /// One row for each letter of the query, one column for each letter of the target.
  std::vector<double> scores;

  /// Empty unless the matrix has both letters.
  [[nodiscard]] std::optional<double> score(char query, char target) const;
};

/// BLOSUM30 to BLOSUM90, PAM10 to PAM500, NUC.4.4, and BLAST's tables as NCBI-BLOSUM62 and so on.
[[nodiscard]] std::vector<std::string> matrix_names();
/// The built-in matrix of that name, in any case; EMBOSS's names, such as EBLOSUM62 and EDNAFULL, work too.
[[nodiscard]] std::optional<Matrix> built_in_matrix(std::string_view name);
/// Reads NCBI's text format: `#` comments, a line of letters, then one row for each. Throws InvalidInput.
[[nodiscard]] Matrix parse_matrix(std::string_view text, std::string name);

/// The ends at which a sequence may overhang the other at the end-gap price.
struct Ends {
  bool query_start = false;
  bool query_end = false;
  bool target_start = false;
  bool target_end = false;

  [[nodiscard]] static constexpr Ends all() { return {true, true, true, true}; }
  friend constexpr bool operator==(const Ends&, const Ends&) = default;
};

/// How the CPU finds the answer, which is the same in every case.
enum class Strategy : std::uint8_t {
  automatic,  ///< The fastest for each pair.
  lanes,      ///< One pair in each SIMD lane; on the GPU, in each group of threads.
  window,     ///< The sliding window over the whole matrix; on the GPU, strips pipelined across warps.
  band,       ///< The sliding window, over only those cells that may lie on a best path.
  wavefront,  ///< Diagonals advanced in order of cost. Needs match and mismatch scores, and the global mode.
};

enum class Mode : std::uint8_t {
  global,  ///< Needleman-Wunsch: both sequences whole.
  local,   ///< Smith-Waterman: the parts that score best.
};

enum class Strand : std::uint8_t {
  plus,
  both,  ///< Each pair takes the better of the query and its reverse complement; the query itself if they tie.
};

/// What N and the other IUPAC codes stand for.
enum class Ambiguity : std::uint8_t {
  automatic,  ///< `iupac` with automatic scoring of nucleotides, or a matrix for them.
  iupac,      ///< Sets of bases. Two that overlap are neither match nor mismatch: they score 0, or as the matrix says.
  literal,    ///< Themselves, like any other letter.
};

/// A gap of L letters costs `gap_open + (L - 1) * gap_extend`. Scores and penalties may have three decimals.
struct Options {
  /// Scores of equal and of unequal letters. Without these or a matrix: 2 and -4 for nucleotides, else BLOSUM62.
  std::optional<double> match;
  std::optional<double> mismatch;
  /// The name of a built-in matrix, unless `custom_matrix` is given.
  std::string matrix;
  std::optional<Matrix> custom_matrix;
  /// Automatic: 6 and 2 with match and mismatch scores, 11 and 1 with a matrix.
  std::optional<double> gap_open;
  std::optional<double> gap_extend;
  /// Overhangs at these ends cost `end_gap_open + (L - 1) * end_gap_extend`; the others, as much as any gap.
  Ends free_ends;
  double end_gap_open = 0;
  double end_gap_extend = 0;
  /// The letter that stands in for those the matrix lacks; they are refused when this is empty.
  std::string unknown_as;
  /// Aligns query i with target i, instead of every query with every target.
  bool paired = false;
  bool score_only = false;
  /// `paper` forces the sliding window over the whole matrix.
  Method method = Method::best;
  Strategy strategy = Strategy::automatic;
  Mode mode = Mode::global;
  Ambiguity ambiguity = Ambiguity::automatic;

  // The rest choose among the pairs, so they are for `search` alone.
  Strand strand = Strand::plus;
  /// The most hits of each query.
  std::optional<std::int64_t> top;
  std::optional<double> min_score;
  /// From 0 to 1. It applies before `top`.
  std::optional<double> min_identity;

  [[nodiscard]] bool drops_pairs() const { return top || min_score || min_identity; }
};

[[nodiscard]] OptionList describe(Options& options);

/// The operations of a CIGAR, numbered as in BAM.
enum class Operation : std::uint8_t {
  insertion = 1,  ///< I: consumes the query.
  deletion = 2,   ///< D: consumes the target.
  equal = 7,      ///< =
  different = 8,  ///< X
};

/// Repeats of one operation, packed as in BAM.
struct Run {
  std::uint32_t bits;

  [[nodiscard]] static constexpr Run of(Operation operation, Index length) {
    return {static_cast<std::uint32_t>(length) << 4 | static_cast<std::uint32_t>(operation)};
  }
  [[nodiscard]] constexpr Operation operation() const { return static_cast<Operation>(bits & 15); }
  [[nodiscard]] constexpr Index length() const { return bits >> 4; }
  [[nodiscard]] constexpr bool is_gap() const {
    return operation() == Operation::insertion || operation() == Operation::deletion;
  }
  [[nodiscard]] constexpr char symbol() const { return "MIDNSHP=X"[bits & 15]; }
  friend constexpr bool operator==(const Run&, const Run&) = default;
};

/// Consumes both sequences whole. End gaps are included, and what lies outside a local alignment counts as such.
using Cigar = std::vector<Run>;
using CigarView = std::span<const Run>;

/// Such as "12=1X3I".
[[nodiscard]] std::string to_string(CigarView cigar);

/// The CIGARs of many pairs. Copies share their memory, and a view lasts as long as any of them.
class Cigars : public std::span<const CigarView> {
 public:
  Cigars() = default;
  Cigars(std::span<const CigarView> views, std::shared_ptr<const void> owner) : span(views), owner_(std::move(owner)) {}

  friend bool operator==(const Cigars& a, const Cigars& b) { return std::ranges::equal(a, b, std::ranges::equal); }

 private:
  std::shared_ptr<const void> owner_;
};

struct Result {
  /// With `paired`, one for each query; otherwise that of query q and target t is at `q * targets.size() + t`.
  std::vector<double> scores;
  /// In the same order; empty with `score_only`.
  Cigars cigars;
  /// The options with the automatic values filled in.
  Options settings;
};

/// A sequence holds a letter outside the alphabet.
class UnknownLetter : public InvalidInput {
 public:
  UnknownLetter(bool is_query, Index sequence, std::string detail);

  bool in_query;
  /// Which of the queries or targets, from 0.
  Index index;
  /// The message without the name of the sequence: the letter, its position and the remedy.
  std::string fault;
};

using Sequences = std::span<const std::string_view>;

/// How many leading letters decide the alphabet.
inline constexpr std::size_t kLettersJudged = 2000;

/// Whether at least nine in ten of the leading letters are A, C, G, T, U or N.
[[nodiscard]] bool looks_like_nucleotides(Sequences sequences);

/// `options` with the scoring filled in as `pairwise` would for these sequences. Throws InvalidInput.
[[nodiscard]] Options resolve(Options options, Sequences queries, Sequences targets);

/// The best alignment of each pair.
///
/// Case is ignored, and U is T except under a protein matrix. Among equally good alignments the result is always the
/// same one: read from its end, it takes a pair of letters where it can, else the shortest insertion, else the shortest
/// deletion. Free overhangs at the end rank likewise: none, the shortest of the query, the shortest of the target.
/// A local alignment ends as early in the target as it can, and then starts there as late as it can; the query's ends
/// are free. Throws InvalidInput, or UnknownLetter.
[[nodiscard]] Result pairwise(Context& context, Sequences queries, Sequences targets, const Options& options = {});

struct Alignment {
  double score = 0;
  Cigar cigar;
};

/// The same for one pair.
[[nodiscard]] Alignment pairwise(Context& context, std::string_view query, std::string_view target,
                                 const Options& options = {});

}  // namespace biokern::align
