#include "io/dicom/codecs.hpp"

#include <charls/charls.h>
#include <openjpeg.h>

#include <cstring>

namespace biokern::io::dicom {
namespace {

/// PS3.5, annex G: a plane of PackBits runs for each byte of each sample, the most significant first.
Colours decode_run_lengths(const Packed& frame) {
  const Encoding& encoding = frame.instance.encoding;
  const std::size_t width = encoding.bits_allocated / 8;
  const std::size_t planes = encoding.samples * width;
  std::array<std::uint32_t, 16> header{};
  frame.require(frame.stream.size() >= sizeof header);
  std::memcpy(header.data(), frame.stream.data(), sizeof header);
  frame.require(header[0] == planes && planes < header.size());
  for (std::size_t plane = 0; plane < planes; ++plane) {
    const std::size_t end = plane + 1 < planes ? header.at(plane + 2) : frame.stream.size();
    frame.require(end <= frame.stream.size());
    std::size_t from = header.at(plane + 1);
    for (std::size_t to = plane / width * width + (width - 1 - plane % width); to < frame.target.size();) {
      frame.require(from < end);
      const int code = static_cast<std::uint8_t>(frame.stream[from++]);
      if (code == 128) continue;
      const std::size_t stored = code < 128 ? code + 1 : 1;
      frame.require(stored <= end - from);
      for (int i = 0; i < (code < 128 ? code + 1 : 257 - code) && to < frame.target.size(); ++i, to += planes)
        frame.target[to] = static_cast<std::byte>(frame.stream[from + (code < 128 ? i : 0)]);
      from += stored;
    }
  }
  return {};
}

Colours decode_jpeg_ls(const Packed& frame) try {
  charls::jpegls_decoder decoder;
  decoder.source(frame.stream.data(), frame.stream.size()).read_header();
  const charls::frame_info info = decoder.frame_info();
  frame.require_shape(info.width, info.height, info.component_count, info.bits_per_sample);
  const Colours colours{.planar = decoder.interleave_mode() == charls::interleave_mode::none};
  std::vector<std::uint8_t> values(decoder.destination_size());
  decoder.decode(values);
  const std::size_t size = info.bits_per_sample > 8 ? 2 : 1;
  for (std::size_t i = 0; i < values.size(); i += size)
    frame.put(i / size, values[i] | (size == 2 ? values[i + 1] << 8 : 0));
  return colours;
} catch (const charls::jpegls_error&) {
  frame.require(false);
  return {};
}

/// What OpenJPEG reads from.
struct Memory {
  std::string_view bytes;
  std::size_t offset = 0;

  static OPJ_SIZE_T read(void* target, OPJ_SIZE_T count, void* self) {
    Memory& memory = *static_cast<Memory*>(self);
    if (memory.offset >= memory.bytes.size()) return static_cast<OPJ_SIZE_T>(-1);
    const std::size_t copied = memory.bytes.copy(static_cast<char*>(target), count, memory.offset);
    memory.offset += copied;
    return copied;
  }
  static OPJ_BOOL seek(OPJ_OFF_T offset, void* self) {
    static_cast<Memory*>(self)->offset = offset;
    return offset >= 0 ? OPJ_TRUE : OPJ_FALSE;
  }
  static OPJ_OFF_T skip(OPJ_OFF_T count, void* self) {
    static_cast<Memory*>(self)->offset += count;
    return count;
  }
};

/// The codec undoes its own YBR_ICT and YBR_RCT.
Colours decode_jpeg_2000(const Packed& frame) {
  Memory memory{frame.stream};
  const std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)> stream(opj_stream_create(1 << 16, OPJ_TRUE),
                                                                            opj_stream_destroy);
  const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
      opj_create_decompress(frame.stream.starts_with('\xff') ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
  if (!stream || !codec) throw std::bad_alloc();
  opj_stream_set_user_data(stream.get(), &memory, nullptr);
  opj_stream_set_user_data_length(stream.get(), frame.stream.size());
  opj_stream_set_read_function(stream.get(), Memory::read);
  opj_stream_set_seek_function(stream.get(), Memory::seek);
  opj_stream_set_skip_function(stream.get(), Memory::skip);
  opj_dparameters_t parameters{};
  opj_set_default_decoder_parameters(&parameters);
  opj_image_t* found = nullptr;
  const bool has_header =
      opj_setup_decoder(codec.get(), &parameters) != 0 && opj_read_header(stream.get(), codec.get(), &found) != 0;
  const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> image(found, opj_image_destroy);
  frame.require(has_header && image);
  const auto require_shape = [&] {
    for (const opj_image_comp_t& part : std::span(image->comps, image->numcomps))
      frame.require_shape(part.w, part.h, static_cast<int>(image->numcomps), static_cast<int>(part.prec));
  };
  require_shape();
  frame.require(opj_decode(codec.get(), stream.get(), image.get()) != 0);
  require_shape();  // A palette in a JP2 file adds components.
  for (std::size_t c = 0; c < image->numcomps; ++c) {
    const opj_image_comp_t& part = image->comps[c];
    frame.require(part.data != nullptr);
    for (std::size_t i = 0; i < std::size_t{part.w} * part.h; ++i) frame.put(i * image->numcomps + c, part.data[i]);
  }
  return {};
}

/// The stream's frame marker chooses the library, since headers often name the wrong kind of JPEG.
Colours decode_jpeg(const Packed& frame) {
  const auto byte = [&](std::size_t at) {
    frame.require(at < frame.stream.size());
    return static_cast<std::uint8_t>(frame.stream[at]);
  };
  for (std::size_t at = 2;; at += byte(at + 1) == 0xff ? 1 : 2 + (byte(at + 2) << 8 | byte(at + 3))) {
    frame.require(byte(at) == 0xff);
    const int marker = byte(at + 1);
    if (marker == 0xf7) return decode_jpeg_ls(frame);
    if (marker == 0xc3) return decode_lossless_jpeg(frame);
    if (marker >= 0xc0 && marker <= 0xc2) return byte(at + 4) > 8 ? decode_jpeg_12(frame) : decode_jpeg_8(frame);
  }
}

}  // namespace

void Packed::require(bool holds) const {
  if (holds) return;
  refuse_file(instance.header.source,
              "its compressed pixels (transfer syntax {}) cannot be decoded; copy it again, or export it uncompressed",
              instance.encoding.transfer_syntax);
}

void Packed::require_shape(Index columns, Index rows, int samples, int bits) const {
  require(Shape{columns, rows} == instance.header.extent() && samples == instance.encoding.samples &&
          bits <= instance.encoding.bits_allocated);
}

Colours decompress(const Packed& frame) {
  if (frame.instance.encoding.transfer_syntax == "1.2.840.10008.1.2.5") return decode_run_lengths(frame);
  return frame.stream.starts_with("\xff\xd8") ? decode_jpeg(frame) : decode_jpeg_2000(frame);
}

}  // namespace biokern::io::dicom
