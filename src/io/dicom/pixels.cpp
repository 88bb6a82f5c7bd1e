// From a frame's stored bytes to plain grey or RGB values.
#include <gdcmImage.h>
#include <gdcmSequenceOfFragments.h>

#include <cmath>
#include <cstring>

#include "io/dicom/guard.hpp"
#include "io/dicom/instance.hpp"
#include "io/layout.hpp"

namespace biokern::io::dicom {
namespace {

/// GDCM follows a run-length header's count of segments without looking at it.
bool has_sound_segments(const Encoding& encoding, std::string_view stream) {
  if (encoding.transfer_syntax != "1.2.840.10008.1.2.5") return true;
  std::array<std::uint32_t, 16> header{};
  if (stream.size() < sizeof header) return false;
  std::memcpy(header.data(), stream.data(), sizeof header);
  return std::cmp_equal(header[0], encoding.samples * encoding.bits_allocated / 8);
}

/// Decompresses with GDCM, and returns whether the colours came out in planes.
bool decompress(const Instance& instance, const Frame& frame, std::span<std::byte> target) {
  const Encoding& encoding = instance.encoding;
  std::string stream;
  for (const Extent& part : frame.parts) {
    stream.resize(stream.size() + part.size);
    read_part(instance, part, &*(stream.end() - static_cast<Index>(part.size)));
  }
  gdcm::Fragment fragment;
  fragment.SetByteValue(stream.data(), static_cast<std::uint32_t>(stream.size()));
  const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = new gdcm::SequenceOfFragments;
  fragments->AddFragment(fragment);
  gdcm::DataElement element(gdcm::Tag(0x7fe0, 0x0010));
  element.SetValue(*fragments);

  gdcm::Image image;
  image.SetNumberOfDimensions(2);
  image.SetColumns(instance.header.extent().x);
  image.SetRows(instance.header.extent().y);
  image.SetPixelFormat(gdcm::PixelFormat(encoding.samples, encoding.bits_allocated, encoding.bits_stored,
                                         encoding.bits_stored - 1, encoding.is_signed ? 1 : 0));
  using Photometric = gdcm::PhotometricInterpretation;
  image.SetPhotometricInterpretation(encoding.samples == 1 ? Photometric::MONOCHROME2
                                                           : Photometric::GetPIType(encoding.photometric.c_str()));
  image.SetTransferSyntax(gdcm::TransferSyntax::GetTSType(encoding.transfer_syntax.c_str()));
  image.SetDataElement(element);
  if (!has_sound_segments(encoding, stream) || image.GetBufferLength() != target.size() ||
      !image.GetBuffer(reinterpret_cast<char*>(target.data()))) {
    refuse_file(
        instance.header.source,
        "its compressed pixels (transfer syntax {}) cannot be decoded; copy it again, or export it uncompressed",
        encoding.transfer_syntax);
  }
  return image.GetPlanarConfiguration() == 1;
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

/// Backwards, so that the colours can overwrite the indices.
void apply_palette(std::byte* values, Index pixels, const Encoding& encoding) {
  const Index bytes = encoding.bits_allocated / 8;
  for (Index i = pixels - 1; i >= 0; --i) {
    std::uint16_t index = 0;
    std::memcpy(&index, values + i * bytes, bytes);
    std::memcpy(values + 3 * i, &encoding.palette[index], 3);
  }
}

}  // namespace

void read_part(const Instance& instance, Extent part, void* target) {
  if (instance.inflated.empty()) {
    InputFile(instance.header.source).read(part.offset, part.size, target);
  } else {
    std::memcpy(target, instance.inflated.data() + part.offset, part.size);
  }
}

void decode_frame(const Instance& instance, const Frame& frame, std::byte* target) {
  const Encoding& encoding = instance.encoding;
  const Index pixels = instance.header.extent().size();
  const std::span stored(target, pixels * encoding.samples * (encoding.bits_allocated / 8));
  bool planar = encoding.planar;
  if (encoding.compressed) {
    guarded(instance.header.source, [&] { planar = decompress(instance, frame, stored); });
  } else {
    read_part(instance, frame.parts[0], target);
    if (encoding.big_endian)
      swap_bytes(target, stored.size(), encoding.palette.size() > 256 ? Scalar::u16 : instance.header.scalar);
    if (encoding.photometric == "YBR_FULL_422") repeat_chroma(stored);
  }
  if (!encoding.palette.empty()) {
    apply_palette(target, pixels, encoding);
  } else if (encoding.samples == 3) {
    if (planar) interleave(stored, encoding.bits_allocated / 8);
    // JPEG 2000 undoes its own YBR_ICT and YBR_RCT.
    if (encoding.photometric.starts_with("YBR_FULL")) ybr_to_rgb(stored);
  } else if (encoding.bits_stored < encoding.bits_allocated) {
    with_type(instance.header.scalar, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) keep_stored_bits<T>(stored, encoding);
    });
  }
}

}  // namespace biokern::io::dicom
