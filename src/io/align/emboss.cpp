#include "io/align/emboss.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

namespace biokern::io {
namespace {

using align::Operation;

int slot_of(char letter) { return letter == '*' ? 0 : letter & 31; }

/// The letters, with dashes for the runs of `gap`.
std::string with_gaps(std::string_view letters, align::CigarView cigar, Operation gap) {
  std::string row;
  for (const align::Run run : cigar) {
    if (run.operation() == gap) {
      row.append(run.length(), '-');
    } else {
      row += letters.substr(0, run.length());
      letters.remove_prefix(run.length());
    }
  }
  return row;
}

/// With one to three decimals.
std::string decimal(double value) {
  std::string text = fmt::format("{:.3f}", value);
  text.resize(std::max(text.find_last_not_of('0'), text.find('.') + 1) + 1);
  return text;
}

double percent(Index part, Index whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

struct Columns {
  Columns(const Aligned& aligned, const PairStyle& style)
      : query(with_gaps(aligned.query.letters, aligned.cigar, Operation::deletion)),
        target(with_gaps(aligned.target.letters, aligned.cigar, Operation::insertion)) {
    for (const align::Run run : aligned.cigar) {
      if (run.operation() == Operation::insertion || run.operation() == Operation::deletion) {
        gaps += run.length();
        marks.append(run.length(), ' ');
        continue;
      }
      for (Index k = 0; k < run.length(); ++k) {
        const int a = slot_of(query[marks.size()]);
        const int b = slot_of(target[marks.size()]);
        const bool is_identical = style.as_needle ? a == b : run.operation() == Operation::equal;
        identical += is_identical ? 1 : 0;
        similar += style.is_similar[a][b] ? 1 : 0;
        marks += is_identical ? '|' : style.is_similar[a][b] ? ':' : '.';
      }
    }
  }

  std::string query;
  std::string target;
  std::string marks;
  Index identical = 0;
  Index similar = 0;
  Index gaps = 0;
};

void append_summary(std::string& text, const Aligned& aligned, const Columns& columns, const PairStyle& style) {
  const auto out = std::back_inserter(text);
  const Index length = std::ssize(columns.marks);
  fmt::format_to(out,
                 "#=======================================\n#\n# Aligned_sequences: 2\n# 1: {}\n# 2: {}\n# Matrix: {}\n"
                 "# Gap_penalty: {}\n# Extend_penalty: {}\n#\n# Length: {}\n",
                 aligned.query.id, aligned.target.id, style.matrix_name, decimal(style.gap_open),
                 decimal(style.gap_extend), length);
  for (const auto& [label, count] :
       {std::pair{"Identity:", columns.identical}, {"Similarity:", columns.similar}, {"Gaps:", columns.gaps}}) {
    fmt::format_to(out, "# {:<11} {:5}/{} ({:4.1f}%)\n", label, count, length, percent(count, length));
  }
  fmt::format_to(out, "# Score: {}\n", style.as_needle ? fmt::format("{:.1f}", aligned.score) : decimal(aligned.score));
  if (style.verbose) {
    // Despite their names, needle's shares are of the paired columns and of the longer sequence.
    const Index longer = std::max(std::ssize(aligned.query.letters), std::ssize(aligned.target.letters));
    for (const auto& [label, whole] : {std::pair{"Longest", length - columns.gaps}, {"Shortest", longer}}) {
      fmt::format_to(out, "# {0}_Identity = {1:5.2f}%\n# {0}_Similarity = {2:5.2f}%\n", label,
                     percent(columns.identical, whole), percent(columns.similar, whole));
    }
  } else {
    text += "# \n";
  }
  text += "#\n#=======================================\n\n";
}

/// Writes one line of a block, and moves `numbering` past its letters.
void append_row(std::string& text, std::string_view name, std::string_view part, Numbering& numbering, bool srs) {
  const Index letters = std::ssize(part) - std::ranges::count(part, '-');
  const Index first = numbering.first - (srs && letters == 0 ? numbering.direction : 0);
  numbering.first += letters * numbering.direction;
  // The letters always begin in column 22, so long numbers shorten the name.
  const std::string position = fmt::format("{:6}", first);
  const std::size_t room = 19 - position.size();
  text.append(name.substr(0, room)).append(room - std::min(room, name.size()), ' ');
  fmt::format_to(std::back_inserter(text), " {} {} {:6}\n", position, part, numbering.first - numbering.direction);
}

}  // namespace

PairStyle::PairStyle(const align::Options& options)
    : matrix_name(options.match ? fmt::format("match {} mismatch {}", *options.match, *options.mismatch)
                                : options.matrix),
      gap_open(*options.gap_open),
      gap_extend(*options.gap_extend) {
  const auto matrix = options.custom_matrix ? options.custom_matrix : align::built_in_matrix(options.matrix);
  const auto read_as = [&](char letter) {
    if (!matrix) return letter == 'U' ? 'T' : letter;
    if (matrix->score(letter, letter)) return letter;
    return letter == 'U' && !matrix->score('E', 'E') ? 'T'
           : options.unknown_as.empty()              ? letter
                                                     : options.unknown_as.front();
  };
  constexpr std::string_view kLetters = "*ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  for (const char a : kLetters) {
    for (const char b : kLetters) {
      const auto score = matrix                     ? matrix->score(read_as(a), read_as(b))
                         : read_as(a) == read_as(b) ? options.match
                                                    : options.mismatch;
      is_similar[slot_of(a)][slot_of(b)] = score > 0;
    }
  }
}

std::string emboss_header(std::string_view program, std::span<const std::string> arguments, std::string_view format,
                          std::string_view report_file) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 64> date{};
  std::strftime(date.data(), date.size(), "%a %e %b %Y %H:%M:%S", localtime_r(&now, &local));
  const std::string rule(40, '#');
  const std::string run_date = program == "needle" ? fmt::format("# Rundate: {}\n", date.data()) : "";
  std::string text = fmt::format("{0}\n# Program: {1}\n{2}# Commandline: {1}\n", rule, program, run_date);
  for (const std::string& argument : arguments) text += fmt::format("#    {}\n", argument);
  return text + fmt::format("# Align_format: {}\n# Report_file: {}\n{}\n", format, report_file, rule);
}

void append_pair(std::string& text, const Aligned& aligned, const PairStyle& style, Numbering query, Numbering target) {
  const Columns columns(aligned, style);
  text += '\n';
  append_summary(text, aligned, columns, style);
  for (std::size_t first = 0; first < columns.marks.size(); first += style.width) {
    const auto part = [&](std::string_view row) { return row.substr(first, style.width); };
    append_row(text, aligned.query.id, part(columns.query), query, style.srs);
    text.append(21, ' ').append(part(columns.marks)).append("\n");
    append_row(text, aligned.target.id, part(columns.target), target, style.srs);
    text += '\n';
  }
}

void append_gapped_fasta(std::string& text, const Aligned& aligned) {
  constexpr std::size_t kWidth = 60;
  const auto append = [&](const Sequence& sequence, Operation gap) {
    text += fmt::format(">{}{}{}\n", sequence.id, sequence.description.empty() ? "" : " ", sequence.description);
    const std::string row = with_gaps(sequence.letters, aligned.cigar, gap);
    for (std::size_t first = 0; first < row.size(); first += kWidth) text.append(row, first, kWidth).append("\n");
  };
  append(aligned.query, Operation::deletion);
  append(aligned.target, Operation::insertion);
}

void append_score_line(std::string& text, const Aligned& aligned) {
  Index length = 0;
  for (const align::Run run : aligned.cigar) length += run.length();
  text += fmt::format("{} {} {} ({:.1f})\n", aligned.query.id, aligned.target.id, length, aligned.score);
}

}  // namespace biokern::io
