// Rearranging stored values into dense, row-major, native order.
#pragma once

#include "biokern/io/array.hpp"

namespace biokern::io {

/// Reverses the bytes of each number, or of each part of a complex one.
void swap_bytes(std::byte* data, std::size_t bytes, Scalar scalar);

/// Copies the elements of a row-major array of `shape` so that the order of its axes is reversed.
void reverse_axes(const std::byte* source, std::byte* target, const std::vector<Index>& shape,
                  std::size_t element_bytes);

/// With `axis` of the shape as the slowest. May share the array's storage.
[[nodiscard]] Array with_axis_first(Context& context, const Array& array, std::size_t axis);

/// A picture turned upright as its orientation, 1 to 8 in TIFF and EXIF, asks.
[[nodiscard]] Array upright(Context& context, const Array& picture, int orientation);

/// The orientation in an EXIF block that starts with its TIFF header; 1 if there is none.
[[nodiscard]] int exif_orientation(std::string_view block);

}  // namespace biokern::io
