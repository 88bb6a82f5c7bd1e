// Letters to codes.
#pragma once

#include <string_view>

#include "align/scheme.hpp"

namespace biokern::align::cpu {

/// Writes the codes, then zeros up to a multiple of 16 bytes. Returns the largest, or that of T if all are bases;
/// anything unknown is kNoCode.
[[nodiscard]] Code encode_letters(std::string_view text, const Code* table, Code* codes);
/// The same with each 16 codes in 8 bytes, the first eight in their low halves. Codes above 15 are lost.
[[nodiscard]] Code pack_letters(std::string_view text, const Code* table, Code* packed);

/// Asks for a sequence that comes a little after number `i`. They lie scattered, so the processor cannot guess it.
inline void prefetch_letters(Sequences sequences, std::size_t i) {
  constexpr std::size_t kAhead = 6;
  constexpr std::size_t kLine = 64;
  if (i + kAhead >= sequences.size()) return;
  const std::string_view text = sequences[i + kAhead].substr(0, 8 * kLine);
  for (std::size_t k = 0; k < text.size(); k += kLine) __builtin_prefetch(text.data() + k, 0, 2);
}

}  // namespace biokern::align::cpu
