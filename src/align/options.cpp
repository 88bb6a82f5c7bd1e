// The options of alignment, and their automatic values.
#include <array>
#include <utility>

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
  };
}

bool looks_like_nucleotides(Sequences sequences) {
  const auto is_among = [](char letter, std::string_view letters) {
    return letters.find(static_cast<char>(letter | ' ')) != std::string_view::npos;
  };
  std::size_t letters = 0;
  std::size_t bases = 0;
  std::size_t codes = 0;
  for (const std::string_view sequence : sequences) {
    for (const char letter : sequence.substr(0, kLettersJudged - letters)) {
      ++letters;
      bases += is_among(letter, "acgtun") ? 1 : 0;
      codes += is_among(letter, "rykmswbdhvx") ? 1 : 0;
    }
    if (letters == kLettersJudged) break;
  }
  // Degenerate primers and modified bases have many codes. A third of a protein's letters are neither.
  return 10 * bases >= 9 * letters || (bases + codes == letters && bases >= codes);
}

Options resolve(Options options, Sequences queries, Sequences targets) {
  validate(describe(options));
  if (options.custom_matrix)
    options.matrix = options.custom_matrix->name.empty() ? "custom" : options.custom_matrix->name;
  if (options.match.has_value() != options.mismatch.has_value()) refuse("match and mismatch must be given together");
  if (options.match && !options.matrix.empty()) refuse("give either match and mismatch or a matrix, not both");
  if (!options.match && options.matrix.empty()) {
    if (looks_like_nucleotides(queries) && looks_like_nucleotides(targets)) {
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
  if (options.free_ends == Ends{} && (options.end_gap_open != 0 || options.end_gap_extend != 0)) {
    refuse("--end-gap-open and --end-gap-extend apply to the ends named by --end-gaps, but that names none");
  }
  if (options.method == Method::paper && options.strategy != Strategy::automatic &&
      options.strategy != Strategy::window) {
    refuse("the paper's method is the strategy window; leave out one of method and strategy");
  }
  return options;
}

}  // namespace biokern::align
