#include "io/layout.hpp"

#include <libexif/exif-data.h>

#include <cstring>
#include <numeric>

namespace biokern::io {
namespace {

/// Copies `rows` by `columns` elements between two strided planes, in tiles that stay in the cache.
template <std::size_t Bytes>
void copy_plane(const std::byte* source, std::array<Index, 2> source_steps, std::byte* target, Index target_stride,
                Index rows, Index columns, std::size_t element_bytes) {
  constexpr Index kTile = 32;
  const auto size = static_cast<Index>(Bytes > 0 ? Bytes : element_bytes);
  for (Index left = 0; left < columns; left += kTile) {
    for (Index y = 0; y < rows; ++y) {
      for (Index x = left; x < std::min(columns, left + kTile); ++x) {
        std::memcpy(target + (y * target_stride + x) * size,
                    source + (y * source_steps[0] + x * source_steps[1]) * size, size);
      }
    }
  }
}

auto plane_copier(std::size_t element_bytes) {
  return element_bytes == 2   ? copy_plane<2>
         : element_bytes == 4 ? copy_plane<4>
         : element_bytes == 8 ? copy_plane<8>
                              : copy_plane<0>;
}

}  // namespace

void swap_bytes(std::byte* data, std::size_t bytes, Scalar scalar) {
  const std::size_t width = size_of(scalar) / (is_complex(scalar) ? 2 : 1);
  for (std::size_t i = 0; width > 1 && i < bytes; i += width) std::reverse(data + i, data + i + width);
}

void reverse_axes(const std::byte* source, std::byte* target, const std::vector<Index>& shape,
                  std::size_t element_bytes) {
  const Index first = shape.empty() ? 1 : shape.front();
  const Index last = shape.size() < 2 ? 1 : shape.back();
  Index middle = 1;
  for (std::size_t axis = 1; axis + 1 < shape.size(); ++axis) middle *= shape[axis];
  const auto size = static_cast<Index>(element_bytes);
  for (Index plane = 0; plane < middle; ++plane) {
    Index reversed = 0;
    Index rest = plane;
    for (auto axis = std::ssize(shape) - 2; axis > 0; rest /= shape[axis--]) {
      reversed = reversed * shape[axis] + rest % shape[axis];
    }
    plane_copier(element_bytes)(source + plane * last * size, {1, middle * last}, target + reversed * first * size,
                                middle * first, last, first, element_bytes);
  }
}

Array with_axis_first(Context& context, const Array& array, std::size_t axis) {
  Array result = array;
  const auto moved = result.shape.begin() + static_cast<Index>(axis);
  const Index count = *moved;
  const Index outer = std::reduce(result.shape.begin(), moved, Index{1}, std::multiplies());
  std::rotate(result.shape.begin(), moved, moved + 1);
  if (count == 1 || outer == 1) return result;
  result.storage = context.allocate(array.bytes());
  const std::size_t run = array.bytes() / outer / count;
  plane_copier(run)(array.storage.get(), {1, count}, result.storage.get(), outer, count, outer, run);
  return result;
}

Array upright(Context& context, const Array& picture, int orientation) {
  if (orientation < 2 || orientation > 8) return picture;
  const auto [columns, rows, frames] = picture.extent();
  const bool swaps = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  std::array<Index, 2> steps{from_bottom ? -columns : columns, from_right ? -1 : 1};
  Array result{picture, context.allocate(picture.bytes())};
  if (swaps) {
    std::swap(steps[0], steps[1]);
    std::swap(result.shape[0], result.shape[1]);
    std::swap(result.geometry.spacing_mm.x, result.geometry.spacing_mm.y);
  }
  const std::size_t pixel_bytes = size_of(picture.scalar) * picture.channels;
  const Index start = (from_bottom ? (rows - 1) * columns : 0) + (from_right ? columns - 1 : 0);
  plane_copier(pixel_bytes)(picture.storage.get() + start * pixel_bytes, steps, result.storage.get(), result.shape[1],
                            result.shape[0], result.shape[1], pixel_bytes);
  return result;
}

int exif_orientation(std::string_view block) {
  const std::string marked = std::string("Exif\0\0", 6).append(block);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(marked.data()), marked.size()), exif_data_unref);
  const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  return entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif.get())) : 1;
}

}  // namespace biokern::io
