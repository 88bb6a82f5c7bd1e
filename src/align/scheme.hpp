// Scoring in whole numbers, over letter codes.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "biokern/align.hpp"

namespace biokern::align {

/// A letter's code is its place here. Common letters come first, so that real data uses a short prefix.
inline constexpr std::string_view kLetters = "ACGTNRDEFHIKLMPQSVWYXBZ*UOJ";
inline constexpr int kCodes = 28;
/// The codes of A, C, G and T are below this.
inline constexpr int kBases = 4;
inline constexpr std::uint8_t kNoCode = 127;

using Code = std::uint8_t;
using Score = std::int64_t;

struct GapCost {
  Score open = 0;
  Score extend = 0;

  [[nodiscard]] Score operator()(Index length) const { return length == 0 ? 0 : open + (length - 1) * extend; }
};

struct Scheme {
  /// The user's numbers are these divided by `scale`.
  Score scale = 1;
  /// Codes by the low five bits of a letter; that of `*` is at 0.
  std::array<Code, 32> codes{};
  /// By the query's code, then the target's.
  std::array<std::array<Score, kCodes>, kCodes> substitution{};
  GapCost gap;
  /// If so, the four ends cost nothing.
  bool local = false;
  GapCost query_start;
  GapCost query_end;
  GapCost target_start;
  GapCost target_end;
  /// What to tell the user about a letter without a code.
  std::string alphabet_advice;

  /// Whether some gap costs more at that end than inside.
  [[nodiscard]] bool is_dearer(GapCost end) const { return end.open > gap.open || end.extend > gap.extend; }
};

/// From resolved options. Throws InvalidInput.
[[nodiscard]] Scheme make_scheme(const Options& options);

}  // namespace biokern::align
