// Built-in substitution matrices, and NCBI's text format.
#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>

#include "biokern/align.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::embedded {
std::string_view substitution_matrices();
}

namespace biokern::align {
namespace {

/// The lines that are neither empty nor comments.
std::vector<std::string_view> content_lines(std::string_view text) {
  auto lines = split(text, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with('#'); });
  return lines;
}

std::vector<std::string> words_of(std::string_view line) {
  std::istringstream stream{std::string(line)};
  return {std::istream_iterator<std::string>(stream), {}};
}

char upper(char letter) { return static_cast<char>(std::toupper(static_cast<unsigned char>(letter))); }

Matrix from_lower_triangle(std::string_view line) {
  const auto words = split(line, ' ');
  const std::size_t size = words[1].size();
  Matrix matrix{std::string(words[0]), std::string(words[1]), std::vector<double>(size * size)};
  auto word = words.begin() + 2;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      matrix.scores[i * size + j] = matrix.scores[j * size + i] = *to_number(*word++);
  }
  return matrix;
}

const std::vector<Matrix>& built_in_matrices() {
  static const auto matrices = [] {
    std::vector<Matrix> all;
    std::ranges::transform(content_lines(embedded::substitution_matrices()), std::back_inserter(all),
                           from_lower_triangle);
    return all;
  }();
  return matrices;
}

}  // namespace

std::optional<double> Matrix::score(char query, char target) const {
  const std::size_t row = letters.find(upper(query));
  const std::size_t column = letters.find(upper(target));
  if (row == std::string::npos || column == std::string::npos) return {};
  return scores[row * letters.size() + column];
}

std::vector<std::string> matrix_names() {
  std::vector<std::string> names;
  std::ranges::transform(built_in_matrices(), std::back_inserter(names), &Matrix::name);
  return names;
}

std::optional<Matrix> built_in_matrix(std::string_view name) {
  std::string wanted = lower_case(name);
  if (wanted.starts_with('e')) wanted.erase(0, 1);
  if (wanted == "dnafull") wanted = "nuc.4.4";
  for (const Matrix& matrix : built_in_matrices()) {
    if (lower_case(matrix.name) == wanted) return matrix;
  }
  return {};
}

Matrix parse_matrix(std::string_view text, std::string name) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const auto lines = content_lines(text);
  if (lines.empty()) refuse("matrix {} is empty; it needs a line of letters, then a row of scores for each", name);
  Matrix matrix{std::move(name)};
  for (const std::string& word : words_of(lines.front())) {
    const char letter = upper(word.front());
    if (word.size() != 1 || (letter != '*' && (letter < 'A' || letter > 'Z'))) {
      refuse("matrix {} must begin with a line of single letters between spaces, but has '{}'", matrix.name, word);
    }
    if (matrix.letters.find(letter) != std::string::npos) refuse("matrix {} has two columns {}", matrix.name, letter);
    matrix.letters += letter;
  }
  const std::size_t size = matrix.letters.size();
  if (lines.size() != size + 1) refuse("matrix {} has {} columns but {} rows", matrix.name, size, lines.size() - 1);
  matrix.scores.resize(size * size);
  std::vector<bool> seen(size);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const auto words = words_of(line);
    const std::size_t row = words[0].size() == 1 ? matrix.letters.find(upper(words[0][0])) : std::string::npos;
    if (row == std::string::npos || seen[row]) {
      refuse("matrix {} has a row '{}'; each row must begin with another of {}", matrix.name, words[0], matrix.letters);
    }
    seen[row] = true;
    if (words.size() != size + 1) {
      refuse("row {} of matrix {} has {} scores but needs {}", words[0], matrix.name, words.size() - 1, size);
    }
    for (std::size_t column = 0; column < size; ++column) {
      const auto score = to_number(words[column + 1]);
      if (!score) refuse("row {} of matrix {} has '{}' for a score", words[0], matrix.name, words[column + 1]);
      matrix.scores[row * size + column] = *score;
    }
  }
  return matrix;
}

}  // namespace biokern::align
