// A PNG's filtered rows (ISO 15948, clause 9). With our inflate and deflate, they go several times as fast as in
// libpng.
#pragma once

#include "biokern/io/array.hpp"

namespace biokern::io {

/// Each row as its difference from the one above, as one zlib stream.
[[nodiscard]] std::string packed_rows(const Array& array);

/// Fills `array` from `chunks`, which start with the first IDAT of a file that is not interlaced and has `samples` to
/// a pixel, the last of which may be an alpha to drop. False if the rest of the file is anything but plain and whole.
[[nodiscard]] bool unpack_rows(std::string_view chunks, std::size_t samples, Context& context, const Array& array);

}  // namespace biokern::io
