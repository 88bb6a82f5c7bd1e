// From a frame's stored bytes to plain grey or RGB values.
#include <cmath>
#include <cstring>

#include "io/dicom/codecs.hpp"
#include "io/layout.hpp"

namespace biokern::io::dicom {
namespace {

std::string stream_of(const Instance& instance, const Frame& frame) {
  std::string stream;
  for (const Extent& part : frame.parts) {
    const std::size_t start = stream.size();
    stream.resize(start + part.size);
    read_part(instance, part, &stream[start]);
  }
  return stream;
}

void read_plain(const Instance& instance, Extent part, std::byte* target) {
  const Encoding& encoding = instance.encoding;
  if (!encoding.swaps_pairs) {
    read_part(instance, part, target);
    if (encoding.big_endian) swap_bytes(target, part.size, encoding.stored);
    return;
  }
  // A frame may start or end within a pair.
  const std::size_t before = (part.offset - instance.frames[0].parts[0].offset) % 2;
  std::vector<std::byte> pairs((before + part.size + 1) / 2 * 2);
  read_part(instance, {part.offset - before, pairs.size()}, pairs.data());
  swap_bytes(pairs.data(), pairs.size(), Scalar::u16);
  std::memcpy(target, &pairs[before], part.size);
}

/// Drops the bits outside the stored ones, which may hold overlays, and extends the sign.
template <class T>
void keep_stored_bits(std::span<std::byte> bytes, const Encoding& encoding) {
  const int above = encoding.bits_allocated - 1 - (encoding.compressed ? encoding.bits_stored - 1 : encoding.high_bit);
  const int spare = encoding.bits_allocated - encoding.bits_stored;
  for (T& value : std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T))) {
    value = static_cast<T>(static_cast<T>(value << above) >> spare);
  }
}

void interleave(std::span<std::byte> values, std::size_t sample_bytes) {
  const std::vector<std::byte> planes(values.begin(), values.end());
  const std::size_t plane = values.size() / 3;
  for (std::size_t i = 0; i < plane; i += sample_bytes) {
    for (std::size_t c = 0; c < 3; ++c)
      std::copy_n(&planes[c * plane + i], sample_bytes, &values[3 * i + c * sample_bytes]);
  }
}

/// From Y Y Cb Cr for each two pixels to Y Cb Cr for each; backwards, so that it works in place.
void repeat_chroma(std::span<std::byte> values) {
  for (auto pair = std::ssize(values) / 6 - 1; pair >= 0; --pair) {
    const std::byte* in = &values[4 * pair];
    std::ranges::copy(std::array{in[0], in[2], in[3], in[1], in[2], in[3]}, &values[6 * pair]);
  }
}

void ybr_to_rgb(std::span<std::byte> values) {
  const auto level = [](float value) {
    return static_cast<std::byte>(static_cast<int>(std::clamp(value + 0.5F, 0.F, 255.F)));
  };
  for (std::size_t i = 0; i < values.size(); i += 3) {
    const auto y = static_cast<float>(values[i]);
    const float blue = static_cast<float>(values[i + 1]) - 128;
    const float red = static_cast<float>(values[i + 2]) - 128;
    values[i] = level(y + 1.402F * red);
    values[i + 1] = level(y - 0.344136F * blue - 0.714136F * red);
    values[i + 2] = level(y + 1.772F * blue);
  }
}

/// Backwards, so that the entries can overwrite the stored values, which are no wider.
template <class Entry>
void look_up(std::byte* values, Index pixels, const Encoding& encoding, const std::vector<Entry>& table) {
  const Index bytes = encoding.bits_allocated / 8;
  for (Index i = pixels - 1; i >= 0; --i) {
    std::uint16_t index = 0;
    std::memcpy(&index, values + i * bytes, bytes);
    std::memcpy(values + sizeof(Entry) * i, &table[index], sizeof(Entry));
  }
}

}  // namespace

void read_part(const Instance& instance, Extent part, void* target) {
  if (!instance.inflated) {
    InputFile(instance.header.source).read(part.offset, part.size, target);
  } else if (instance.inflated->copy(static_cast<char*>(target), part.size, part.offset) < part.size) {
    refuse_truncated(instance.header.source);
  }
}

void decode_frame(const Instance& instance, const Frame& frame, std::byte* target) {
  const Encoding& encoding = instance.encoding;
  const Index pixels = instance.header.extent().size();
  const std::span stored(target, pixels * encoding.samples * (encoding.bits_allocated / 8));
  Colours colours{.planar = encoding.planar};
  if (encoding.compressed) {
    colours = decompress({stream_of(instance, frame), instance, stored});
  } else {
    read_plain(instance, frame.parts[0], target);
    if (encoding.samples == 3 && encoding.photometric == "YBR_FULL_422") repeat_chroma(stored);
  }
  if (encoding.samples == 3) {
    if (colours.planar) interleave(stored, encoding.bits_allocated / 8);
    if (!colours.converted && encoding.photometric.starts_with("YBR_FULL")) ybr_to_rgb(stored);
  } else if (encoding.bits_stored < encoding.bits_allocated) {
    with_type(encoding.stored, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) keep_stored_bits<T>(stored, encoding);
    });
  }
  if (!encoding.palette.empty()) look_up(target, pixels, encoding, encoding.palette);
  if (!encoding.modality_table.empty()) look_up(target, pixels, encoding, encoding.modality_table);
}

}  // namespace biokern::io::dicom
