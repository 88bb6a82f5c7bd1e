#include "io/align/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"

namespace biokern::io {
namespace {

std::string_view or_star(std::string_view text) { return text.empty() ? "*" : text; }

void append_score_tag(std::string& text, double score) {
  text += score == std::trunc(score) && std::abs(score) <= INT32_MAX ? "\tAS:i:" : "\tAS:f:";
  append_number(text, score);
}

/// As BWA's, the number of best hits.
void append_ties_tag(std::string& text, const Aligned& aligned, const HitStyle& style) {
  if (style.settings.top) fmt::format_to(std::back_inserter(text), "\tX0:i:{}", aligned.ties);
}

bool pairs_letters(const align::Summary& part) { return part.length() > part.gap_letters; }

bool is_printable_without(std::string_view name, std::string_view forbidden) {
  return std::ranges::all_of(name, [](char c) { return c >= '!' && c <= '~'; }) &&
         name.find_first_of(forbidden) == std::string_view::npos;
}

/// For each byte, the letter that SAM's SEQ has for it, or 0. BAM would turn any other into N.
constexpr std::array<char, 256> kSamLetters = [] {
  constexpr std::string_view kGiven = "ACGTMRSVWYHKDBNUXacgtmrsvwyhkdbnux";
  constexpr std::string_view kWritten = "ACGTMRSVWYHKDBNTNacgtmrsvwyhkdbntn";
  std::array<char, 256> letters{};
  for (std::size_t i = 0; i < kGiven.size(); ++i) letters.at(static_cast<unsigned char>(kGiven[i])) = kWritten[i];
  return letters;
}();

char sam_letter(char letter) { return kSamLetters[static_cast<unsigned char>(letter)]; }

void require_nucleotides(const Sequence& record) {
  const auto other = std::ranges::find(record.letters, '\0', sam_letter);
  if (other != record.letters.end()) {
    refuse("SAM holds only nucleotides, but {} has '{}' at position {}; use another format", record.id, *other,
           other - record.letters.begin() + 1);
  }
}

void append_sam_name(std::string& text, const Sequence& read) {
  if (read.id.size() > 254 || !is_printable_without(read.id, "@")) {
    refuse(
        "SAM cannot name the query '{}': a name has up to 254 ASCII characters and no @; rename it, or use another "
        "format",
        read.id);
  }
  text += or_star(read.id);
}

/// The fields from RNEXT to QUAL.
void append_sam_letters(std::string& text, const Sequence& read) {
  require_nucleotides(read);
  text += read.letters.empty() ? "\t*\t0\t0\t*" : "\t*\t0\t0\t";
  text += read.letters;
  const auto letters = text.end() - std::ssize(read.letters);
  std::transform(letters, text.end(), letters, sam_letter);
  text.append("\t").append(or_star(read.qualities));
}

}  // namespace

void append_name(std::string& text, std::string_view name) {
  const bool quoted = name.find('"') != std::string_view::npos;
  if (quoted) text += '"';
  if (name.substr(0, 1).find_first_of("=+-@") == 0) text += '\'';
  if (!quoted) {
    text += name;
    return;
  }
  for (const char letter : name) text.append(letter == '"' ? 2 : 1, letter);
  text += '"';
}

void append_tsv(std::string& text, const Aligned& aligned, const HitStyle& style, const Columns& columns) {
  const Row row(aligned, style);
  for (const Column column : columns) {
    if (column == Column::query || column == Column::target) {
      append_name(text, (column == Column::query ? aligned.query : aligned.target).id);
    } else {
      row.append(text, column);
    }
    text += '\t';
  }
  text.back() = '\n';
}

void append_paf(std::string& text, const Aligned& aligned, const HitStyle& style) {
  const Row row(aligned, style);
  const align::Summary& part = row.summary();
  fmt::format_to(std::back_inserter(text), "{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t255", or_star(aligned.query.id),
                 aligned.query.letters.size(), static_cast<Index>(row.number(Column::query_start)),
                 static_cast<Index>(row.number(Column::query_end)), aligned.reverse ? '-' : '+',
                 or_star(aligned.target.id), aligned.target.letters.size(), part.target.begin, part.target.end,
                 part.matches, part.length());
  append_score_tag(text, aligned.score);
  fmt::format_to(std::back_inserter(text), "\tNM:i:{}{}", part.length() - part.matches,
                 part.runs.empty() ? "" : "\tcg:Z:");
  append_cigar(text, part.runs, style.uses_m);
  append_ties_tag(text, aligned, style);
  text += '\n';
}

void append_blast6(std::string& text, const Aligned& aligned, const HitStyle& style) {
  const Row row(aligned, style);
  const align::Summary& part = row.summary();
  if (!pairs_letters(part)) return;
  // From 1 with both ends included; on the minus strand it is the target that runs backwards.
  std::pair target{part.target.begin + 1, part.target.end};
  if (aligned.reverse) std::swap(target.first, target.second);
  append_name(text, aligned.query.id);
  append_name(text += '\t', aligned.target.id);
  fmt::format_to(std::back_inserter(text), "\t{:.3f}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t", 100 * part.identity(),
                 part.length(), part.mismatches, part.gaps, static_cast<Index>(row.number(Column::query_start)) + 1,
                 static_cast<Index>(row.number(Column::query_end)), target.first, target.second);
  row.append(text, Column::evalue);
  row.append(text += '\t', Column::bits);
  text += '\n';
}

void append_sam(std::string& text, const Aligned& aligned, const HitStyle& style, const SamPlace& place) {
  const Sequence& query = aligned.query;
  const align::Summary part(query.letters, aligned.target.letters, aligned.cigar, style.settings);
  const bool is_mapped = pairs_letters(part);
  const int flag = (is_mapped ? 0 : 4) | (aligned.reverse ? 16 : 0) | (place.is_secondary ? 256 : 0);
  const auto out = std::back_inserter(text);
  const auto append_clip = [&](Index letters, char kind) {
    if (letters > 0) fmt::format_to(out, "{}{}", letters, kind);
  };
  append_sam_name(text, query);
  fmt::format_to(out, "\t{}\t", flag);
  if (is_mapped) {
    fmt::format_to(out, "{}\t{}\t255\t", aligned.target.id, place.target_offset + part.target.begin + 1);
    append_clip(place.cut[0], 'H');
    append_clip(part.query.begin, 'S');
    append_cigar(text, part.runs, style.uses_m);
    append_clip(std::ssize(query.letters) - part.query.end, 'S');
    append_clip(place.cut[1], 'H');
  } else {
    text += "*\t0\t0\t*";
  }
  append_sam_letters(text, query);
  append_score_tag(text, aligned.score);
  if (is_mapped) fmt::format_to(out, "\tNM:i:{}", part.length() - part.matches);
  append_ties_tag(text, aligned, style);
  text += '\n';
}

void append_unmapped(std::string& text, const Sequence& read) {
  append_sam_name(text, read);
  append_sam_letters(text += "\t4\t*\t0\t0\t*", read);
  text += '\n';
}

void SamHeader::add(const Sequence& target, Index length) {
  if (target.letters.empty()) return;
  constexpr std::string_view kForbidden = "\\,\"`'()[]{}<>";
  if (target.id.empty() || target.id.find_first_of("*=") == 0 || !is_printable_without(target.id, kForbidden)) {
    refuse(
        "SAM cannot name the target '{}': a name is in ASCII, has none of {} and starts with neither * nor =; rename "
        "it, or use another format",
        target.id, kForbidden);
  }
  require_nucleotides(target);
  const std::size_t hash = std::hash<std::string>()(target.letters);
  const auto [place, is_new] = hashes_.try_emplace(target.id, hash);
  if (place->second != hash) {
    refuse("two different targets are named '{}', which SAM cannot tell apart; rename them, or use another format",
           target.id);
  }
  if (is_new) lines_ += fmt::format("@SQ\tSN:{}\tLN:{}\n", target.id, length);
}

std::string SamHeader::text(std::string_view program) const {
  return fmt::format("@HD\tVN:1.6\tSO:unsorted\n{}@PG\tID:{}\tPN:biokern\tVN:{}\n", lines_, program, version());
}

void write_in_order(Context& context, Index count, FunctionRef<void(std::string&, Index)> append,
                    const TextSink& sink) {
  const Index share = std::clamp<Index>(count / context.threads(), 1, 2048);
  std::vector<std::string> texts(2 * static_cast<std::size_t>(context.threads()));
  for (Index first = 0; first < count; first += share * std::ssize(texts)) {
    const Index parts = std::min(divide_up(count - first, share), std::ssize(texts));
    parallel_tasks(context, parts, [&](Index part, int /*worker*/) {
      // On the stack, since neighbouring strings share cache lines.
      std::string text = std::move(texts[part]);
      text.clear();
      for (Index i = first + part * share; i < std::min(count, first + (part + 1) * share); ++i) append(text, i);
      texts[part] = std::move(text);
    });
    for (Index part = 0; part < parts; ++part) sink(texts[part]);
  }
}

}  // namespace biokern::io
