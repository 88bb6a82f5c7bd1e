#include "io/align/emboss.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "align/bases.hpp"

namespace biokern::io {
namespace {

using align::Operation;

constexpr int kGap = 31;

/// `*` and `-` are the only signs among the letters.
int slot_of(char letter) {
  static constexpr auto kSlots = [] {
    std::array<std::uint8_t, 256> slots{};
    for (int c = 0; c < 256; ++c) slots[c] = c == '*' ? 0 : c == '-' ? kGap : c & 31;
    return slots;
  }();
  return kSlots[static_cast<unsigned char>(letter)];
}

Index columns_of(align::CigarView cigar) {
  Index length = 0;
  for (const align::Run run : cigar) length += run.length();
  return length;
}

/// The letters, with dashes for the runs of `gap`.
std::string with_gaps(std::string_view letters, align::CigarView cigar, Operation gap) {
  std::string row(columns_of(cigar), '-');
  Index column = 0;
  Index first = 0;
  for (const align::Run run : cigar) {
    if (run.operation() == gap) {
      letters.remove_prefix(letters.copy(&row[first], column - first));
      first = column + run.length();
    }
    column += run.length();
  }
  letters.copy(&row[first], column - first);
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

/// What is shown of an alignment: with a local one, just the letters that take part.
struct Shown {
  Shown(const Aligned& whole, const PairStyle& style)
      : runs(whole.cigar), query(whole.query.letters), target(whole.target.letters) {
    if (!style.is_local) return;
    const align::Summary part(query, target, runs, {.mode = align::Mode::local});
    runs = part.runs;
    query = query.substr(part.query.begin, part.query.size());
    target = target.substr(part.target.begin, part.target.size());
    skipped = {part.query.begin, part.target.begin};
  }

  align::CigarView runs;
  std::string_view query;
  std::string_view target;
  /// The letters of each before those.
  std::array<Index, 2> skipped{};
};

struct Rows {
  Rows(const Shown& shown, const PairStyle& style)
      : query(with_gaps(shown.query, shown.runs, Operation::deletion)),
        target(with_gaps(shown.target, shown.runs, Operation::insertion)),
        marks(query.size(), ' ') {
    const char* upper = query.data();
    const char* lower = target.data();
    char* mark = marks.data();
    const Index length = std::ssize(marks);
    Index alike = 0;
    // Column by column without a branch, since runs are short and end at random.
    for (Index i = 0; i < length; ++i) {
      const int a = slot_of(upper[i]);
      const int b = slot_of(lower[i]);
      const int is_similar = style.is_similar[a][b] ? 1 : 0;
      mark[i] = "  .:  ||"[is_similar + (a != kGap && b != kGap ? 2 : 0) + (a == b ? 4 : 0)];
      alike += is_similar;
    }
    // The aligner also holds U equal to T, and an unknown letter to its stand-in.
    for (const align::Run run : style.as_needle ? align::CigarView() : shown.runs) {
      if (run.operation() == Operation::equal) std::fill_n(mark, run.length(), '|');
      mark += run.length();
    }
    for (Index i = 0; style.has_ambiguity && !style.as_needle && i < length; ++i) {
      if (marks[i] == '|' && align::is_ambiguous(upper[i])) marks[i] = '.';
    }
    similar = alike;
    identical = std::ranges::count(marks, '|');
    gaps = 2 * length - std::ssize(shown.query) - std::ssize(shown.target);
  }

  std::string query;
  std::string target;
  std::string marks;
  Index identical = 0;
  Index similar = 0;
  Index gaps = 0;
};

void append_summary(std::string& text, const Aligned& aligned, const Rows& columns, const PairStyle& style) {
  fmt::memory_buffer lines;
  const auto out = std::back_inserter(lines);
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
  }
  text.append(lines.data(), lines.size()).append(style.verbose ? "" : "# \n");
  text += "#\n#=======================================\n\n";
}

/// Writes one line of a block, and moves `numbering` past its letters.
void append_row(std::string& text, std::string_view name, std::string_view part, Numbering& numbering, bool srs) {
  const Index letters = std::ssize(part) - std::ranges::count(part, '-');
  const Index first = numbering.first - (srs && letters == 0 ? numbering.direction : 0);
  numbering.first += letters * numbering.direction;
  // The letters always begin in column 22, so long numbers shorten the name.
  const fmt::format_int from(first);
  const fmt::format_int to(numbering.first - numbering.direction);
  const auto width = [](const fmt::format_int& number) { return std::max<std::size_t>(number.size(), 6); };
  const std::size_t start = text.size();
  text.resize(start + 22 + part.size() + width(to) + 1, ' ');
  name.copy(&text[start], 19 - width(from));
  std::copy_n(from.data(), from.size(), &text[start + 20 - from.size()]);
  part.copy(&text[start + 21], part.size());
  std::copy_n(to.data(), to.size(), &text[text.size() - 1 - to.size()]);
  text.back() = '\n';
}

}  // namespace

PairStyle::PairStyle(const align::Options& options)
    : matrix_name(options.match ? fmt::format("match {} mismatch {}", *options.match, *options.mismatch)
                                : options.matrix),
      gap_open(*options.gap_open),
      gap_extend(*options.gap_extend),
      is_local(options.mode == align::Mode::local),
      has_ambiguity(options.ambiguity == align::Ambiguity::iupac) {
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
      is_similar[slot_of(a)][slot_of(b)] = score > 0 && (matrix || !has_ambiguity || !align::may_be_equal(a, b));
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
  const std::string run_date = program != "biokern" ? fmt::format("# Rundate: {}\n", date.data()) : "";
  std::string text = fmt::format("{0}\n# Program: {1}\n{2}# Commandline: {1}\n", rule, program, run_date);
  for (const std::string& argument : arguments) text += fmt::format("#    {}\n", argument);
  return text + fmt::format("# Align_format: {}\n# Report_file: {}\n{}\n", format, report_file, rule);
}

void append_pair(std::string& text, const Aligned& aligned, const PairStyle& style, Numbering query, Numbering target) {
  const Shown shown(aligned, style);
  const Rows columns(shown, style);
  query.first += query.direction * shown.skipped[0];
  target.first += target.direction * shown.skipped[1];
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

void append_gapped_fasta(std::string& text, const Aligned& aligned, const PairStyle& style) {
  const Shown shown(aligned, style);
  constexpr std::size_t kWidth = 60;
  const auto append = [&](const Sequence& sequence, std::string_view letters, Operation gap) {
    text += fmt::format(">{}{}{}\n", sequence.id, sequence.description.empty() ? "" : " ", sequence.description);
    const std::string row = with_gaps(letters, shown.runs, gap);
    for (std::size_t first = 0; first < row.size(); first += kWidth) text.append(row, first, kWidth).append("\n");
  };
  append(aligned.query, shown.query, Operation::deletion);
  append(aligned.target, shown.target, Operation::insertion);
}

void append_score_line(std::string& text, const Aligned& aligned, const PairStyle& style) {
  text += fmt::format("{} {} {} ({:.1f})\n", aligned.query.id, aligned.target.id,
                      columns_of(Shown(aligned, style).runs), aligned.score);
}

}  // namespace biokern::io
