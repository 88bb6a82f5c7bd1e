// Alignments in the formats of EMBOSS.
#pragma once

#include <array>

#include "io/align/formats.hpp"

namespace biokern::io {

/// The position of a sequence's first letter, and whether positions rise or fall.
struct Numbering {
  Index first = 1;
  Index direction = 1;
};

struct PairStyle {
  /// Resolved. Its matrix or match scores decide which letters are similar.
  explicit PairStyle(const align::Options& options);

  std::string matrix_name;
  double gap_open;
  double gap_extend;
  /// Whether a pair of letters, by their low five bits with `*` at 0, scores above zero.
  std::array<std::array<bool, 32>, 32> is_similar{};
  Index width = 50;
  /// Shows only the part that aligns.
  bool is_local;
  /// Marks no ambiguous base as identical.
  bool has_ambiguity;
  /// The `srspair` variant, in which a line without letters repeats the last position.
  bool srs = true;
  /// Adds the shares that needle prints with -nobrief.
  bool verbose = false;
  /// Rounds scores to one decimal and holds U and T to be different, as needle does.
  bool as_needle = false;
};

/// `arguments` are listed one a line. Only needle and water get the date, so that the output of `align` repeats byte
/// for byte.
[[nodiscard]] std::string emboss_header(std::string_view program, std::span<const std::string> arguments,
                                        std::string_view format, std::string_view report_file);
inline constexpr std::string_view kEmbossFooter =
    "\n#---------------------------------------\n#---------------------------------------\n";

void append_pair(std::string& text, const Aligned& aligned, const PairStyle& style, Numbering query = {},
                 Numbering target = {});
void append_gapped_fasta(std::string& text, const Aligned& aligned, const PairStyle& style);
void append_score_line(std::string& text, const Aligned& aligned, const PairStyle& style);

}  // namespace biokern::io
