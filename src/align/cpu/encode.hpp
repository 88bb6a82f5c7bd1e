// Letters to codes.
#pragma once

#include <string_view>

#include "align/scheme.hpp"

namespace biokern::align::cpu {

/// Writes the codes, then zeros up to a multiple of 16 bytes. Returns the largest; anything unknown is kNoCode.
[[nodiscard]] Code encode_letters(std::string_view text, const Code* table, Code* codes);
/// The same in half the bytes, as `Encoded::is_packed` says. Codes above 15 are lost.
[[nodiscard]] Code pack_letters(std::string_view text, const Code* table, Code* packed);

}  // namespace biokern::align::cpu
