// What is told of a hit: its columns, its strand's letters and its significance.
#include <cmath>
#include <numbers>
#include <numeric>

#include "align/bases.hpp"
#include "biokern/align/search.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::embedded {
std::string_view alignment_statistics();
}

namespace biokern::align {
namespace {

/// From the line of statistics.txt that starts with `name`.
std::optional<Statistics> listed(std::string_view name, double open, double extend) {
  for (const std::string_view line : split(embedded::alignment_statistics(), '\n')) {
    if (line.substr(0, line.find(' ')) != name) continue;
    for (const std::string_view entry : split(line.substr(name.size() + 1), ',')) {
      const auto numbers = split(trim(entry), ' ');
      if (to_number(numbers[0]) == open && to_number(numbers[1]) == extend)
        return Statistics{*to_number(numbers[2]), *to_number(numbers[3])};
    }
  }
  return {};
}

}  // namespace

std::string reverse_complement(std::string_view letters) {
  static constexpr auto kComplements = [] {
    constexpr std::string_view kGiven = "ACGTUBDHKMRVYacgtubdhkmrvy";
    constexpr std::string_view kOpposite = "TGCAAVHDMKYBRtgcaavhdmkybr";
    std::array<char, 256> all{};
    std::iota(all.begin(), all.begin() + 127, 0);
    for (int byte = 127; byte < 256; ++byte) all.at(byte) = static_cast<char>(byte);
    for (std::size_t i = 0; i < kGiven.size(); ++i) all.at(kGiven[i]) = kOpposite[i];
    return all;
  }();
  std::string result(letters.size(), ' ');
  std::transform(letters.rbegin(), letters.rend(), result.begin(),
                 [](unsigned char letter) { return kComplements[letter]; });
  return result;
}

Summary::Summary(std::string_view query_letters, std::string_view target_letters, CigarView cigar,
                 const Options& settings)
    : runs(cigar), query{0, std::ssize(query_letters)}, target{0, std::ssize(target_letters)} {
  const bool local = settings.mode == Mode::local;
  const Ends ends = local ? Ends::all() : settings.free_ends;
  const auto is_free = [](Run run, bool of_query, bool of_target) {
    return run.is_gap() && (run.operation() == Operation::insertion ? of_query : of_target);
  };
  const auto side = [&](Run run) -> Range& { return run.operation() == Operation::insertion ? query : target; };
  // Only a local alignment leaves out parts of both sequences at one end.
  for (bool more = true; more && !runs.empty() && is_free(runs.front(), ends.query_start, ends.target_start);
       more = local) {
    side(runs.front()).begin += runs.front().length();
    runs = runs.subspan(1);
  }
  for (bool more = true; more && !runs.empty() && is_free(runs.back(), ends.query_end, ends.target_end); more = local) {
    side(runs.back()).end -= runs.back().length();
    runs = runs.first(runs.size() - 1);
  }
  if (local && runs.empty()) query = target = {};

  Index i = query.begin;
  Index j = target.begin;
  for (const Run run : runs) {
    if (run.is_gap()) {
      ++gaps;
      gap_letters += run.length();
      (run.operation() == Operation::insertion ? i : j) += run.length();
      continue;
    }
    Index open = 0;
    for (Index k = 0; settings.ambiguity == Ambiguity::iupac && k < run.length(); ++k)
      open += may_be_equal(query_letters[i + k], target_letters[j + k]) ? 1 : 0;
    uncertain += open;
    (run.operation() == Operation::equal ? matches : mismatches) += run.length() - open;
    i += run.length();
    j += run.length();
  }
}

std::optional<Statistics> Statistics::of(const Options& settings) {
  if (settings.mode != Mode::local) return {};
  const double open = *settings.gap_open;
  const double extend = *settings.gap_extend;
  if (!settings.match) {
    const auto matrix = settings.custom_matrix ? settings.custom_matrix : built_in_matrix(settings.matrix);
    // By its scores for the twenty amino acids, in which the variants of one matrix mostly agree.
    constexpr std::string_view kAminoAcids = "ACDEFGHIKLMNPQRSTVWY";
    for (const std::string& name : matrix ? matrix_names() : std::vector<std::string>()) {
      const auto found = listed(name, open, extend);
      if (!found) continue;
      const Matrix known = *built_in_matrix(name);
      const auto agrees = [&](char a) {
        return std::ranges::all_of(kAminoAcids, [&](char b) { return known.score(a, b) == matrix->score(a, b); });
      };
      if (std::ranges::all_of(kAminoAcids, agrees)) return found;
    }
    return {};
  }
  // A multiple of a scoring has the same K.
  const auto divisor = std::gcd(std::llround(*settings.match * 1000), std::llround(*settings.mismatch * 1000));
  const double unit = static_cast<double>(divisor) / 1000;
  auto found =
      listed(fmt::format("{:g}/{:g}", *settings.match / unit, *settings.mismatch / unit), open / unit, extend / unit);
  if (found) found->lambda /= unit;
  return found;
}

double Statistics::bits(double score) const { return (lambda * score - std::log(k)) / std::numbers::ln2; }

double Statistics::evalue(double score, Index query_letters, Index target_letters) const {
  return static_cast<double>(query_letters) * static_cast<double>(target_letters) * std::exp2(-bits(score));
}

}  // namespace biokern::align
