#include "io/align/columns.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::io {
namespace {

constexpr std::array<std::string_view, 14> kNames{"query",      "target", "score",       "cigar",     "strand",
                                                  "identity",   "length", "query_start", "query_end", "target_start",
                                                  "target_end", "bits",   "evalue",      "ties"};

void append_whole(std::string& text, Index number) {
  const fmt::format_int digits(number);
  text.append(digits.data(), digits.size());
}

}  // namespace

HitStyle::HitStyle(align::Options resolved, bool writes_m)
    : settings(std::move(resolved)), uses_m(writes_m), statistics(align::Statistics::of(settings)) {}

std::string_view name_of(Column column) { return kNames.at(static_cast<std::size_t>(column)); }

Columns parse_columns(std::string_view text) {
  Columns columns;
  for (const std::string_view name : split(text, ',')) {
    const auto* const found = std::ranges::find(kNames, trim(name));
    if (found == kNames.end())
      refuse("there is no column '{}'; choose among {}", name, fmt::to_string(fmt::join(kNames, ", ")));
    const auto column = static_cast<Column>(found - kNames.begin());
    if (std::ranges::count(columns, column) > 0) refuse("the column {} is named twice", name);
    columns.push_back(column);
  }
  return columns;
}

std::string join(const Columns& columns, char separator) {
  std::string text;
  for (const Column column : columns) text.append(text.empty() ? 0 : 1, separator).append(name_of(column));
  return text;
}

bool needs_cigar(Column column) {
  return column == Column::cigar || (column >= Column::identity && column <= Column::target_end);
}

Columns columns_for(const HitStyle& style, Columns chosen) {
  const align::Options& settings = style.settings;
  const bool is_local = settings.mode == align::Mode::local;
  for (const Column column : chosen) {
    if (settings.score_only && needs_cigar(column) && column != Column::cigar)
      refuse("the column {} needs the alignment; leave out --score-only", name_of(column));
    if ((column != Column::bits && column != Column::evalue) || style.statistics) continue;
    if (!is_local)
      refuse("the column {} needs --mode local, since only local scores have such statistics", name_of(column));
    refuse(
        "the column {} needs a scoring for which BLAST has statistics, such as the defaults, BLOSUM62 with gaps 12/1, "
        "or "
        "2/-3 with gaps 7/2",
        name_of(column));
  }
  if (!chosen.empty()) return chosen;
  chosen = {Column::query, Column::target, Column::score, Column::cigar};
  if (settings.strand == align::Strand::both) chosen.push_back(Column::strand);
  if (settings.min_identity) chosen.push_back(Column::identity);
  if (is_local && !settings.score_only)
    chosen.insert(chosen.end(), {Column::query_start, Column::query_end, Column::target_start, Column::target_end});
  if (settings.top) chosen.push_back(Column::ties);
  return chosen;
}

Row::Row(std::string_view query, std::string_view target, const align::Hit& hit, Index ties, const HitStyle& style)
    : query_(query), target_(target), hit_(hit), ties_(ties), style_(style) {}

Row::Row(const Aligned& aligned, const HitStyle& style)
    : Row(aligned.query.letters, aligned.target.letters,
          {.score = aligned.score, .reverse = aligned.reverse, .cigar = aligned.cigar}, aligned.ties, style) {}

const align::Summary& Row::summary() const {
  return summary_ ? *summary_ : summary_.emplace(query_, target_, hit_.cigar, style_.settings);
}

double Row::number(Column column) const {
  const auto whole = [](Index value) { return static_cast<double>(value); };
  const Index length = std::ssize(query_);
  const auto& statistics = style_.statistics;
  switch (column) {
    case Column::identity:
      return summary().identity();
    case Column::length:
      return whole(summary().length());
    case Column::query_start:
      return whole(hit_.reverse ? length - summary().query.end : summary().query.begin);
    case Column::query_end:
      return whole(hit_.reverse ? length - summary().query.begin : summary().query.end);
    case Column::target_start:
      return whole(summary().target.begin);
    case Column::target_end:
      return whole(summary().target.end);
    case Column::bits:
      return statistics ? statistics->bits(hit_.score) : NAN;
    case Column::evalue:
      if (!statistics) return NAN;
      return statistics->evalue(hit_.score, length,
                                style_.settings.paired ? std::ssize(target_) : style_.target_letters);
    case Column::ties:
      return whole(ties_);
    default:
      return hit_.score;
  }
}

void Row::append(std::string& text, Column column) const {
  const auto out = std::back_inserter(text);
  if (column == Column::cigar) {
    const bool is_cut = style_.settings.mode == align::Mode::local && !hit_.cigar.empty();
    const align::CigarView runs = is_cut ? summary().runs : hit_.cigar;
    if (runs.empty()) text += '*';
    append_cigar(text, runs, style_.uses_m);
  } else if (column == Column::strand) {
    text += hit_.reverse ? '-' : '+';
  } else if (column == Column::bits) {
    fmt::format_to(out, "{:.1f}", number(column));
  } else if (column == Column::evalue) {
    fmt::format_to(out, "{:.3g}", number(column));
  } else if (column == Column::identity) {
    fmt::format_to(out, "{:.7g}", number(column));
  } else {
    append_number(text, number(column));
  }
}

void append_number(std::string& text, double number) {
  if (number == std::trunc(number)) {
    append_whole(text, static_cast<Index>(number));
  } else {
    fmt::format_to(std::back_inserter(text), "{}", number);
  }
}

void append_cigar(std::string& text, align::CigarView cigar, bool uses_m) {
  Index length = 0;
  for (std::size_t i = 0; i < cigar.size(); ++i) {
    const bool is_m = uses_m && !cigar[i].is_gap();
    length += cigar[i].length();
    if (is_m && i + 1 < cigar.size() && !cigar[i + 1].is_gap()) continue;
    append_whole(text, std::exchange(length, 0));
    text += is_m ? 'M' : cigar[i].symbol();
  }
}

}  // namespace biokern::io
