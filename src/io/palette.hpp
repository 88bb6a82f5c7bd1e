// Pictures whose stored values are indices into a table of colours.
#pragma once

#include <span>

#include "biokern/io/read.hpp"

namespace biokern::io {

/// From levels of 16 bits; or of 8, as some writers store them, if none is above 255.
[[nodiscard]] std::vector<Rgb> eight_bit_palette(std::span<const std::uint16_t> red,
                                                 std::span<const std::uint16_t> green,
                                                 std::span<const std::uint16_t> blue);

/// Whether a picture is to give its colours, and not its indices.
///
/// For measuring, a palette that changes by small steps is a display's table, under which the indices are the
/// measurements. One that jumps about came from reducing a picture's colours, and its order means nothing.
[[nodiscard]] bool applies_palette(std::span<const Rgb> palette, const ReadOptions& options);

/// Replaces the first `pixels` indices of `index_bytes` each with their colours. `values` has room for those.
void apply_palette(std::byte* values, Index pixels, std::size_t index_bytes, std::span<const Rgb> palette);

}  // namespace biokern::io
