#include "io/align/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"

namespace biokern::io {
namespace {

using align::Operation;
using align::Run;

void append_number(std::string& text, Index number) {
  const fmt::format_int digits(number);
  text.append(digits.data(), digits.size());
}

bool is_whole(double score) { return score == std::trunc(score); }

void append_score(std::string& text, double score) {
  if (is_whole(score)) {
    append_number(text, static_cast<Index>(score));
  } else {
    fmt::format_to(std::back_inserter(text), "{}", score);
  }
}

bool is_gap(Run run) { return run.operation() == Operation::insertion || run.operation() == Operation::deletion; }

void append_cigar(std::string& text, align::CigarView cigar, bool uses_m) {
  Index length = 0;
  for (std::size_t i = 0; i < cigar.size(); ++i) {
    const bool is_m = uses_m && !is_gap(cigar[i]);
    length += cigar[i].length();
    if (is_m && i + 1 < cigar.size() && !is_gap(cigar[i + 1])) continue;
    append_number(text, std::exchange(length, 0));
    text += is_m ? 'M' : cigar[i].symbol();
  }
}

/// A name with a quotation mark is quoted, as readers of TSV expect. One that a spreadsheet would run gets a leading '.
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

std::string_view or_star(std::string_view text) { return text.empty() ? "*" : text; }

/// An alignment without its free overhangs.
struct Clipped {
  Clipped(const Aligned& aligned, align::Ends ends)
      : runs(aligned.cigar),
        query{0, std::ssize(aligned.query.letters)},
        target{0, std::ssize(aligned.target.letters)} {
    const auto is_free = [](Run run, bool of_query, bool of_target) {
      return is_gap(run) && (run.operation() == Operation::insertion ? of_query : of_target);
    };
    const auto side = [&](Run run) -> Range& { return run.operation() == Operation::insertion ? query : target; };
    if (!runs.empty() && is_free(runs.front(), ends.query_start, ends.target_start)) {
      side(runs.front()).begin += runs.front().length();
      runs = runs.subspan(1);
    }
    if (!runs.empty() && is_free(runs.back(), ends.query_end, ends.target_end)) {
      side(runs.back()).end -= runs.back().length();
      runs = runs.first(runs.size() - 1);
    }
    for (const Run run : runs) (run.operation() == Operation::equal ? matches : edits) += run.length();
  }

  align::CigarView runs;
  Range query;
  Range target;
  Index matches = 0;
  Index edits = 0;
};

void append_score_tag(std::string& text, double score) {
  text += is_whole(score) && std::abs(score) <= INT32_MAX ? "\tAS:i:" : "\tAS:f:";
  append_score(text, score);
}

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

/// SAM's NM counts only A, C, G and T as equal to themselves.
Index equal_ambiguities(const Clipped& part, std::string_view letters) {
  const auto is_ambiguous = [](char letter) {
    const int base = sam_letter(letter) | ' ';
    return base != 'a' && base != 'c' && base != 'g' && base != 't';
  };
  Index count = 0;
  Index at = part.query.begin;
  for (const Run run : part.runs) {
    if (run.operation() == Operation::equal)
      count += std::ranges::count_if(letters.substr(at, run.length()), is_ambiguous);
    if (run.operation() != Operation::deletion) at += run.length();
  }
  return count;
}

}  // namespace

void append_tsv(std::string& text, const Aligned& aligned, CigarStyle style) {
  append_name(text, aligned.query.id);
  text += '\t';
  append_name(text, aligned.target.id);
  text += '\t';
  append_score(text, aligned.score);
  text += aligned.cigar.empty() ? "\t*" : "\t";
  append_cigar(text, aligned.cigar, style.uses_m);
  text += '\n';
}

void append_paf(std::string& text, const Aligned& aligned, CigarStyle style) {
  const Clipped part(aligned, style.clipped);
  fmt::format_to(std::back_inserter(text), "{}\t{}\t{}\t{}\t+\t{}\t{}\t{}\t{}\t{}\t{}\t255", or_star(aligned.query.id),
                 aligned.query.letters.size(), part.query.begin, part.query.end, or_star(aligned.target.id),
                 aligned.target.letters.size(), part.target.begin, part.target.end, part.matches,
                 part.matches + part.edits);
  append_score_tag(text, aligned.score);
  fmt::format_to(std::back_inserter(text), "\tNM:i:{}{}", part.edits, part.runs.empty() ? "" : "\tcg:Z:");
  append_cigar(text, part.runs, style.uses_m);
  text += '\n';
}

void append_sam(std::string& text, const Aligned& aligned, CigarStyle style, const SamPlace& place) {
  const Sequence& query = aligned.query;
  if (query.id.size() > 254 || !is_printable_without(query.id, "@")) {
    refuse(
        "SAM cannot name the query '{}': a name has up to 254 ASCII characters and no @; rename it, or use another "
        "format",
        query.id);
  }
  require_nucleotides(query);
  const Clipped part(aligned, style.clipped);
  const bool is_mapped = !std::ranges::all_of(part.runs, is_gap);
  const int flag = (is_mapped ? 0 : 4) | (place.is_reversed ? 16 : 0) | (place.is_secondary ? 256 : 0);
  const auto out = std::back_inserter(text);
  const auto append_clip = [&](Index letters, char kind) {
    if (letters > 0) fmt::format_to(out, "{}{}", letters, kind);
  };
  fmt::format_to(out, "{}\t{}\t", or_star(query.id), flag);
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
  text += query.letters.empty() ? "\t*\t0\t0\t*" : "\t*\t0\t0\t";
  text += query.letters;
  const auto letters = text.end() - std::ssize(query.letters);
  std::transform(letters, text.end(), letters, sam_letter);
  text.append("\t").append(or_star(query.qualities));
  append_score_tag(text, aligned.score);
  if (is_mapped) fmt::format_to(out, "\tNM:i:{}", part.edits + equal_ambiguities(part, query.letters));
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
