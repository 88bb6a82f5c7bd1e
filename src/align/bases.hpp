// Nucleotide letters as sets of bases.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace biokern::align {

/// The IUPAC letter for each set of bases, whose bits are A, C, G and T from the lowest.
inline constexpr std::string_view kBaseSets = "-ACMGRSVTWYHKDBN";

/// The bases that a letter may stand for, in either case; 0 if it is no nucleotide. X is N, and U is T.
[[nodiscard]] inline unsigned bases_of(char letter) {
  static constexpr auto kSets = [] {
    std::array<std::uint8_t, 256> sets{};
    for (std::uint8_t set = 1; set < 16; ++set) sets[kBaseSets[set]] = sets[kBaseSets[set] | ' '] = set;
    sets['U'] = sets['u'] = sets['T'];
    sets['X'] = sets['x'] = sets['N'];
    return sets;
  }();
  return kSets[static_cast<unsigned char>(letter)];
}

[[nodiscard]] inline bool is_ambiguous(char letter) { return (bases_of(letter) & (bases_of(letter) - 1)) != 0; }

/// Whether two letters are neither surely equal nor surely different bases.
[[nodiscard]] inline bool may_be_equal(char a, char b) {
  return (bases_of(a) & bases_of(b)) != 0 && (is_ambiguous(a) || is_ambiguous(b));
}

}  // namespace biokern::align
