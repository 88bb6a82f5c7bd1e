// The options of alignment, and their automatic values.
#include <algorithm>
#include <array>
#include <utility>

#include "align/bases.hpp"
#include "biokern/align.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::align {
namespace {

constexpr std::array<std::pair<std::string_view, bool Ends::*>, 4> kEndNames{{{"query-start", &Ends::query_start},
                                                                              {"query-end", &Ends::query_end},
                                                                              {"target-start", &Ends::target_start},
                                                                              {"target-end", &Ends::target_end}}};

Ends parse_ends(std::string_view text) {
  if (text == "charged") return {};
  if (text == "free") return Ends::all();
  Ends ends;
  for (const std::string_view part : split(text, ',')) {
    bool known = false;
    for (const auto& [name, end] : kEndNames) {
      if (part == name || part == name.substr(0, name.find('-'))) known = ends.*end = true;
    }
    if (!known) {
      refuse(
          "'{}' is unknown; use charged, free, or a list of the free ends from query, target, query-start, "
          "query-end, target-start and target-end",
          text);
    }
  }
  return ends;
}

std::string format_ends(Ends ends) {
  if (ends == Ends{}) return "charged";
  if (ends == Ends::all()) return "free";
  std::string text;
  for (const auto& [name, end] : kEndNames) {
    if (ends.*end) text.append(text.empty() ? "" : ",").append(name);
  }
  return text;
}

/// The kinds of letter with which some sequences begin.
struct Census {
  explicit Census(Sequences sequences) {
    std::size_t seen = 0;
    for (const std::string_view sequence : sequences) {
      for (const char letter : sequence.substr(0, kLettersJudged - seen)) {
        ++seen;
        // Gap signs and digits are refused later, with their place.
        if (letter != '*' && ((letter | ' ') < 'a' || (letter | ' ') > 'z')) continue;
        const bool is_code = is_ambiguous(letter) && (letter | ' ') != 'n';
        ++letters;
        codes += is_code ? 1 : 0;
        bases += !is_code && bases_of(letter) != 0 ? 1 : 0;
      }
      if (seen == kLettersJudged) break;
    }
  }

  /// A third of a protein's letters are neither bases nor codes.
  [[nodiscard]] bool may_be_nucleotides() const { return bases + codes == letters; }
  /// Degenerate primers and modified bases have many codes.
  [[nodiscard]] bool looks_like_nucleotides() const {
    return 10 * bases >= 9 * letters || (may_be_nucleotides() && bases >= codes);
  }
  /// A short peptide may look like them by chance.
  [[nodiscard]] bool is_surely_nucleotides() const { return letters >= 100 && looks_like_nucleotides(); }

  std::size_t letters = 0;
  std::size_t bases = 0;
  std::size_t codes = 0;
};

/// A side that could be either kind follows the other.
bool are_nucleotides(Sequences queries, Sequences targets) {
  const std::array sides{Census(queries), Census(targets)};
  if (sides[0].looks_like_nucleotides() && sides[1].looks_like_nucleotides()) return true;
  for (const int side : {0, 1}) {
    if (!sides.at(side).is_surely_nucleotides()) continue;
    if (sides.at(1 - side).may_be_nucleotides()) return true;
    refuse(
        "the {} look like nucleotides but the {} like proteins; translate the former, or give --matrix or --match and "
        "--mismatch to align the letters as they are",
        side == 0 ? "queries" : "targets", side == 0 ? "targets" : "queries");
  }
  return false;
}

/// Fills in `ambiguity`, and refuses what only nucleotides allow under a matrix for something else.
void resolve_bases(Options& options) {
  if (options.match) {
    if (options.ambiguity == Ambiguity::automatic) options.ambiguity = Ambiguity::literal;
    return;
  }
  if (options.ambiguity == Ambiguity::literal && options.strand == Strand::plus) return;
  const auto matrix = options.custom_matrix ? options.custom_matrix : built_in_matrix(options.matrix);
  if (!matrix) return;
  const bool has_bases = matrix->letters.find_first_not_of("ACGTUSWRYKMBVHDNX*") == std::string::npos &&
                         std::ranges::count_if(matrix->letters, [](char c) { return bases_of(c) != 0; }) >= 4;
  if (!has_bases && options.strand == Strand::both) {
    refuse("--strand both needs nucleotides, but {} scores proteins, which have one strand", options.matrix);
  }
  if (!has_bases && options.ambiguity == Ambiguity::iupac) {
    refuse("--ambiguity iupac needs nucleotides, but {} scores proteins", options.matrix);
  }
  if (options.ambiguity == Ambiguity::automatic) options.ambiguity = has_bases ? Ambiguity::iupac : Ambiguity::literal;
}

void refuse_contradictions(const Options& options) {
  if (options.mode == Mode::local && options.free_ends != Ends{}) {
    refuse("--mode local leaves out the ends by itself; leave out --end-gaps");
  }
  if (options.mode == Mode::local && options.match && *options.match <= 0) {
    refuse("--mode local needs a positive --match, since nothing would align with {}", *options.match);
  }
  if (options.top && options.paired) refuse("--top chooses among targets, but with --paired each query has just one");
  if (options.min_identity && options.score_only) refuse("--min-identity needs the alignment; leave out --score-only");
  if (options.min_identity > 1) {
    refuse("--min-identity is a share from 0 to 1; for {0}%, give {1:g}", *options.min_identity,
           *options.min_identity / 100);
  }
  if (options.free_ends == Ends{} && (options.end_gap_open != 0 || options.end_gap_extend != 0)) {
    refuse("--end-gap-open and --end-gap-extend apply to the ends named by --end-gaps, but that names none");
  }
  if (options.method == Method::paper && options.strategy != Strategy::automatic &&
      options.strategy != Strategy::window) {
    refuse("the paper's method is the strategy window; leave out one of method and strategy");
  }
}

}  // namespace

OptionList describe(Options& options) {
  constexpr double kMost = 1e6;
  return {
      option("paired", options.paired, "Align query i with target i, instead of every query with every target"),
      option("match", options.match, "Score of equal letters; 2 for nucleotides", between(-kMost, kMost)),
      option("mismatch", options.mismatch, "Score of unequal letters, usually negative; -4 for nucleotides",
             between(-kMost, kMost)),
      option("matrix", options.matrix, "BLOSUM62 (used for proteins), PAM250, NUC.4.4, ... or a file in NCBI's format"),
      option("gap-open", options.gap_open,
             "A gap of L letters costs open + (L-1)*extend; 6 with match scores, 11 with a matrix", between(0, kMost)),
      option("gap-extend", options.gap_extend, "Cost of each further letter; 2 with match scores, 1 with a matrix",
             between(0, kMost)),
      text_option(
          "end-gaps", "charged, free, or a list of the free ends: query, target, query-start, target-end, ...",
          [&options](std::string_view text) { options.free_ends = parse_ends(text); },
          [&options] { return format_ends(options.free_ends); }),
      option("end-gap-open", options.end_gap_open, "What opening a gap costs at the free ends", between(0, kMost)),
      option("end-gap-extend", options.end_gap_extend, "What extending it costs", between(0, kMost)),
      option("unknown-as", options.unknown_as, "Read letters that the matrix lacks as this one, such as X or N"),
      option("score-only", options.score_only, "Skip the traceback"),
      method_option(options.method),
      choice("strategy", options.strategy, {"auto", "lanes", "window", "band", "wavefront"},
             "The exact algorithm to prefer; all give the same answer"),
      choice("mode", options.mode, {"global", "local"}, "Align the sequences whole, or the parts that score best"),
      choice("ambiguity", options.ambiguity, {"auto", "iupac", "literal"},
             "Whether N and the IUPAC codes are uncertain bases or plain letters; auto is literal with match scores"),
      choice("strand", options.strand, {"plus", "both"}, "both also tries each query's reverse complement"),
      option("top", options.top, "Keep this many best hits of each query, best first", between(1, 1 << 30)),
      option("min-score", options.min_score, "Leave out pairs that score less", between(-1e12, 1e12)),
      option("min-identity", options.min_identity,
             "Leave out pairs with a lower share of matching columns, from 0 to 1", between(0, 100)),
  };
}

bool looks_like_nucleotides(Sequences sequences) { return Census(sequences).looks_like_nucleotides(); }

Options resolve(Options options, Sequences queries, Sequences targets) {
  // Describing the options takes longer than aligning a short pair, so each thread does it once.
  thread_local Options checked;
  thread_local const OptionList described = describe(checked);
  checked = options;
  validate(described);
  if (options.custom_matrix)
    options.matrix = options.custom_matrix->name.empty() ? "custom" : options.custom_matrix->name;
  if (options.match.has_value() != options.mismatch.has_value()) refuse("match and mismatch must be given together");
  if (options.match && !options.matrix.empty()) refuse("give either match and mismatch or a matrix, not both");
  if (!options.match && options.matrix.empty()) {
    if (are_nucleotides(queries, targets)) {
      if (options.ambiguity == Ambiguity::automatic) options.ambiguity = Ambiguity::iupac;
      options.match = 2;
      options.mismatch = -4;
    } else {
      options.matrix = "BLOSUM62";
    }
  }
  if (options.match && *options.mismatch > *options.match) {
    refuse("mismatch {} scores more than match {}; give the mismatch as a negative score", *options.mismatch,
           *options.match);
  }
  options.gap_open = options.gap_open.value_or(options.match ? 6 : 11);
  options.gap_extend = options.gap_extend.value_or(std::min(options.match ? 2.0 : 1.0, *options.gap_open));
  if (*options.gap_open < *options.gap_extend) {
    refuse(
        "--gap-open {} is less than --gap-extend {}. A gap of L letters costs open + (L-1)*extend here; for a cost of "
        "{} + L*{}, give --gap-open {}",
        *options.gap_open, *options.gap_extend, *options.gap_open, *options.gap_extend,
        *options.gap_open + *options.gap_extend);
  }
  resolve_bases(options);
  refuse_contradictions(options);
  return options;
}

}  // namespace biokern::align
