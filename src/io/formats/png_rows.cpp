#include "io/formats/png_rows.hpp"

#include <libdeflate.h>
#include <png.h>

#include <cstring>

#include "io/compression.hpp"
#include "io/layout.hpp"

namespace biokern::io {
namespace {

using Byte = std::uint8_t;

/// The joined IDAT chunks; empty if one is damaged, or if an orientation follows them.
std::string stream_of(std::string_view chunks) {
  std::string stream;
  stream.reserve(chunks.size());
  const auto number = [&](std::size_t at) { return png_get_uint_32(reinterpret_cast<const Byte*>(&chunks[at])); };
  while (chunks.size() >= 12) {
    const std::size_t size = number(0);
    if (size > chunks.size() - 12 || libdeflate_crc32(0, &chunks[4], size + 4) != number(size + 8)) break;
    const std::string_view type = chunks.substr(4, 4);
    if (type == "IEND") return stream;
    if (type == "eXIf") break;
    if (type == "IDAT") stream += chunks.substr(8, size);
    chunks.remove_prefix(size + 12);
  }
  return {};
}

int paeth(int left, int above, int corner) {
  const int to_left = std::abs(above - corner);
  const int to_above = std::abs(left - corner);
  const int to_corner = std::abs(left + above - 2 * corner);
  const int other = to_above <= to_corner ? above : corner;
  return to_left <= std::min(to_above, to_corner) ? left : other;
}

/// In place. The last pixel stays in registers, since each byte waits for its neighbour there.
template <std::size_t Step>
bool unfilter(int filter, std::span<Byte> row, const Byte* above) {
  const auto add = [&](auto predict) {
    std::array<Byte, Step> left{};
    std::array<Byte, Step> corner{};
    for (std::size_t x = 0; x < row.size(); x += Step) {
      for (std::size_t c = 0; c < Step; ++c) {
        const Byte up = above[x + c];
        row[x + c] = left[c] = static_cast<Byte>(row[x + c] + predict(left[c], up, std::exchange(corner[c], up)));
      }
    }
  };
  if (filter == PNG_FILTER_VALUE_SUB) add([](int left, int, int) { return left; });
  if (filter == PNG_FILTER_VALUE_UP) std::transform(row.begin(), row.end(), above, row.begin(), std::plus<Byte>());
  if (filter == PNG_FILTER_VALUE_AVG) add([](int left, int up, int) { return (left + up) >> 1; });
  if (filter == PNG_FILTER_VALUE_PAETH) add([](int left, int up, int corner) { return paeth(left, up, corner); });
  return filter < PNG_FILTER_VALUE_LAST;
}

}  // namespace

std::string packed_rows(const Array& array) {
  const auto height = static_cast<std::size_t>(array.extent().y);
  const std::size_t width = array.frame_bytes() / height;
  const std::vector<Byte> blank(width);
  std::vector<std::byte> filtered(height * (width + 1), std::byte{PNG_FILTER_VALUE_UP});
  for (std::size_t y = 0; y < height; ++y) {
    const Byte* row = &array.values<Byte>()[y * width];
    std::byte* target = &filtered[y * (width + 1) + 1];
    std::transform(row, row + width, y > 0 ? row - width : blank.data(), target,
                   [](Byte own, Byte above) { return static_cast<std::byte>(own - above); });
    if (array.scalar == Scalar::u16) swap_bytes(target, width, Scalar::u16);
  }
  return deflated_quickly(filtered);
}

bool unpack_rows(std::string_view chunks, std::size_t samples, Context& context, const Array& array) {
  const std::size_t step = samples * size_of(array.scalar);
  const std::size_t kept = array.channels * size_of(array.scalar);
  if (step > 4) return false;
  const auto [width, height, depth] = array.extent();
  const std::size_t size = width * step;
  const auto filtered = context.allocate(height * (size + 1));
  if (!inflate_whole(stream_of(chunks), {filtered.get(), height * (size + 1)})) return false;

  const std::vector<Byte> blank(size);
  const auto undo = std::array{unfilter<1>, unfilter<2>, unfilter<3>, unfilter<4>}.at(step - 1);
  for (Index y = 0; y < height; ++y) {
    Byte* row = reinterpret_cast<Byte*>(filtered.get()) + y * (size + 1) + 1;
    if (!undo(row[-1], {row, size}, y > 0 ? row - size - 1 : blank.data())) return false;
    Byte* target = &array.values<Byte>()[y * width * kept];
    if (kept == step) {
      std::memcpy(target, row, size);
      continue;
    }
    for (std::size_t c = 0; c < kept; ++c) {
      for (Index x = 0; x < width; ++x) target[x * kept + c] = row[x * step + c];
    }
  }
  if (array.scalar == Scalar::u16) swap_bytes(array.storage.get(), array.bytes(), Scalar::u16);
  return true;
}

}  // namespace biokern::io
