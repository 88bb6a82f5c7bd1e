#include "align/scheme.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "align/bases.hpp"
#include "core/fail.hpp"

namespace biokern::align {
namespace {

Matrix matrix_of(const Options& options) {
  if (options.match) {
    Matrix matrix{"match and mismatch", std::string(kLetters)};
    std::erase(matrix.letters, 'U');
    matrix.scores.reserve(matrix.letters.size() * matrix.letters.size());
    for (const char a : matrix.letters) {
      for (const char b : matrix.letters) {
        const bool is_neutral = options.ambiguity == Ambiguity::iupac && may_be_equal(a, b);
        matrix.scores.push_back(is_neutral ? 0 : a == b ? *options.match : *options.mismatch);
      }
    }
    return matrix;
  }
  auto matrix = options.custom_matrix ? options.custom_matrix : built_in_matrix(options.matrix);
  if (!matrix) {
    refuse(
        "there is no matrix {}; use BLOSUM30 to BLOSUM90 in steps of 5, BLOSUM62, PAM10 to PAM500 in steps of 10, "
        "NUC.4.4, or a file",
        options.matrix);
  }
  const std::size_t size = matrix->letters.size();
  if (size == 0 || matrix->scores.size() != size * size ||
      matrix->letters.find_first_not_of(kLetters) != std::string::npos) {
    refuse("matrix {} has the letters '{}' and {} scores; it needs upper-case letters and a score for each two",
           options.matrix, matrix->letters, matrix->scores.size());
  }
  return std::move(*matrix);
}

/// The least factor that makes every value whole.
Score common_scale(const std::vector<double>& values) {
  for (const double value : values) {
    if (!(std::abs(value) <= 1e6) || std::abs(value * 1000 - std::round(value * 1000)) > 1e-4) {
      refuse("the score or penalty {} cannot be used; give at most three decimals and stay within a million", value);
    }
  }
  Score scale = 1;
  while (!std::ranges::all_of(values, [&](double value) { return std::llround(value * 1000) * scale % 1000 == 0; })) {
    ++scale;
  }
  return scale;
}

bool reads_u_as_t(const Matrix& matrix) {
  if (!matrix.score('T', 'T') || matrix.letters.find_first_not_of("ACGTUSWRYKMBVHDNX*") != std::string::npos)
    return false;
  return !matrix.score('U', 'U') || std::ranges::all_of(matrix.letters, [&](char other) {
    return matrix.score('U', other) == matrix.score('T', other) && matrix.score(other, 'U') == matrix.score(other, 'T');
  });
}

std::array<Code, 32> letter_codes(const Matrix& matrix, const Options& options) {
  const auto code_of = [](char letter) { return static_cast<Code>(kLetters.find(letter)); };
  const auto slot_of = [](char letter) { return letter == '*' ? 0 : letter & 31; };
  std::array<Code, 32> codes{};
  codes.fill(kNoCode);
  for (const char letter : matrix.letters) codes[slot_of(letter)] = code_of(letter);
  if (options.match || reads_u_as_t(matrix)) codes[slot_of('U')] = code_of('T');
  if (options.unknown_as.empty()) return codes;
  const char stand_in = static_cast<char>(std::toupper(static_cast<unsigned char>(options.unknown_as.front())));
  if (options.unknown_as.size() != 1 || !matrix.score(stand_in, stand_in)) {
    refuse("unknown-as is '{}' but must be one of {}", options.unknown_as, matrix.letters);
  }
  const Code code = codes[slot_of(stand_in)];
  for (const char letter : kLetters) {
    if (codes[slot_of(letter)] == kNoCode) codes[slot_of(letter)] = code;
  }
  return codes;
}

}  // namespace

Scheme make_scheme(const Options& options) {
  const Matrix matrix = matrix_of(options);
  std::vector<double> values = options.match ? std::vector{*options.match, *options.mismatch} : matrix.scores;
  values.insert(values.end(), {*options.gap_open, *options.gap_extend, options.end_gap_open, options.end_gap_extend});
  values.erase(std::unique(values.begin(), values.end()), values.end());

  Scheme scheme{.scale = common_scale(values), .codes = letter_codes(matrix, options)};
  const auto whole = [&](double value) {
    return static_cast<Score>(std::nearbyint(value * static_cast<double>(scheme.scale)));
  };
  std::vector<std::size_t> codes;
  for (const char letter : matrix.letters) codes.push_back(kLetters.find(letter));
  // Codes that no letter gets score as one that does, so they widen no bound.
  for (auto& row : scheme.substitution) row.fill(whole(options.mismatch.value_or(matrix.scores.front())));
  for (int code = 0; options.match && code < kCodes; ++code) scheme.substitution[code][code] = whole(*options.match);
  auto score = matrix.scores.begin();
  for (const std::size_t row : codes) {
    for (const std::size_t column : codes) scheme.substitution[row][column] = whole(*score++);
  }

  scheme.gap = {whole(*options.gap_open), whole(*options.gap_extend)};
  scheme.local = options.mode == Mode::local;
  const GapCost end{whole(options.end_gap_open), whole(options.end_gap_extend)};
  const Ends free_ends = scheme.local ? Ends::all() : options.free_ends;
  scheme.query_start = free_ends.query_start ? end : scheme.gap;
  scheme.query_end = free_ends.query_end ? end : scheme.gap;
  scheme.target_start = free_ends.target_start ? end : scheme.gap;
  scheme.target_end = free_ends.target_end ? end : scheme.gap;
  scheme.alphabet_advice =
      fmt::format("{} has only {}; choose another matrix, or give unknown-as a letter to read it as", options.matrix,
                  matrix.letters);
  return scheme;
}

}  // namespace biokern::align
