// Decompressing one frame, each format through its own library.
#pragma once

#include <span>

#include "io/dicom/instance.hpp"

namespace biokern::io::dicom {

/// A compressed frame, and the room for its samples of `encoding.bits_allocated` each.
struct Packed {
  std::string_view stream;
  const Instance& instance;
  std::span<std::byte> target;

  /// Refuses the file unless `holds`.
  void require(bool holds) const;
  /// Refuses a stream that is not the frame that the header describes.
  void require_shape(Index columns, Index rows, int samples, int bits) const;
  /// Sets sample `position` of the target.
  void put(std::size_t position, std::uint32_t value) const {
    const std::size_t size = instance.encoding.bits_allocated / 8;
    for (std::size_t i = 0; i < size; ++i) target[position * size + i] = static_cast<std::byte>(value >> (8 * i));
  }
};

/// How the colours of a decompressed frame lie.
struct Colours {
  bool planar = false;
  /// They are RGB, whatever the header says.
  bool converted = false;
};

[[nodiscard]] Colours decompress(const Packed& frame);

/// Debian's libjpeg has only 8-bit lossy JPEG, so the other two are GDCM's builds of it.
[[nodiscard]] Colours decode_jpeg_8(const Packed& frame);
[[nodiscard]] Colours decode_jpeg_12(const Packed& frame);
[[nodiscard]] Colours decode_lossless_jpeg(const Packed& frame);

}  // namespace biokern::io::dicom
