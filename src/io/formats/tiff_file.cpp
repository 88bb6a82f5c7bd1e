#include "io/formats/tiff_file.hpp"

#include <cstring>

#include "core/portable.hpp"

namespace biokern::io {
namespace {

int keep_complaint(TIFF* /*tiff*/, void* complaint, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  *static_cast<std::string*>(complaint) = text.data();
  return 1;
}

int ignore_warning(TIFF* /*tiff*/, void* /*user*/, const char* /*module*/, const char* /*format*/,
                   va_list /*arguments*/) {
  return 1;
}

/// One row of a strip or tile.
struct Run {
  const std::byte* source;
  Index pixels;
  /// Samples to a stored pixel, and how many of them are wanted.
  Index samples;
  Index wanted;
};

void copy_run(const Run& run, int bits, Index channels, std::byte* target) {
  const Index bytes = bits / 8;
  if (bits == 1) {
    for (Index x = 0; x < run.pixels; ++x) target[x] = run.source[x / 8] >> (7 - x % 8) & std::byte{1};
  } else if (run.samples == channels && run.wanted == channels) {
    std::memcpy(target, run.source, run.pixels * channels * bytes);
  } else {
    for (Index x = 0; x < run.pixels; ++x) {
      std::memcpy(target + x * channels * bytes, run.source + x * run.samples * bytes, run.wanted * bytes);
    }
  }
}

}  // namespace

std::uint16_t sample_format(Scalar scalar) {
  if (scalar >= Scalar::f32) return is_complex(scalar) ? SAMPLEFORMAT_COMPLEXIEEEFP : SAMPLEFORMAT_IEEEFP;
  return static_cast<int>(scalar) % 2 == 0 ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_INT;
}

TiffFile::TiffFile(Path path, const char* mode) : path_(std::move(path)) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_complaint, &complaint_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore_warning, nullptr);
  tiff_.reset(TIFFOpenExt(path_.c_str(), mode, options.get()));
}

void TiffFile::check(bool succeeded) const {
  if (!succeeded) refuse_file(path_, "the data ends early or is damaged ({}); copy or export it again", complaint_);
}

Header TiffFile::page_header() const {
  const auto compression = tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    const TIFFCodec* codec = TIFFFindCODEC(compression);
    const bool jpeg2000 = compression == COMPRESSION_JP2000 || compression == 33003 || compression == 33005;
    refuse_file(path_, "its compression {} is not supported; save it uncompressed, or with LZW or deflate",
                codec      ? codec->name
                : jpeg2000 ? "JPEG 2000"
                           : std::to_string(compression));
  }
  const auto photometric = tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const auto samples = tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const auto bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const bool colour =
      photometric == PHOTOMETRIC_RGB || (photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG);
  if (colour ? samples < 3 : photometric > PHOTOMETRIC_PALETTE || samples > 2) {
    refuse_file(path_, "its colour space (photometric {}, {} channels) is not supported; save it as grey or RGB",
                photometric, samples);
  }
  const bool palette = photometric == PHOTOMETRIC_PALETTE;
  for (int type = 0; type <= static_cast<int>(palette ? Scalar::u8 : Scalar::c128); ++type) {
    const auto scalar = static_cast<Scalar>(type);
    if (sample_format(scalar) == tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) &&
        size_of(scalar) * 8 == (bits == 1 && samples == 1 ? 8 : bits)) {
      return {.source = path_,
              .format = "TIFF",
              .scalar = scalar,
              .shape = {tag<std::uint32_t>(TIFFTAG_IMAGELENGTH), tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)},
              .channels = colour || palette ? 3 : 1,
              .white_is_zero = photometric == PHOTOMETRIC_MINISWHITE};
    }
  }
  refuse_file(path_, "{}-bit{} TIFF is not supported; save it with 8 or 16 bits, or as 32-bit floats", bits,
              palette ? " palette" : "");
}

void TiffFile::read_samples(const Header& stored, std::byte* target) const {
  if (tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR) {
    TIFFSetField(get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }
  const auto [columns, rows, frames] = stored.extent();
  const bool tiled = TIFFIsTiled(get()) != 0;
  const bool planar = tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const Index samples = planar ? 1 : tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const Index width = tiled ? tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : columns;
  const Index height =
      tiled ? tag<std::uint32_t>(TIFFTAG_TILELENGTH) : std::min<Index>(rows, tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP));
  const Index stride = divide_up<Index>(width * samples * bits, 8);
  check(width > 0 && height > 0 && width <= columns + 4096 && height <= rows + 4096);
  const auto block = allocate(stride * height);
  for (Index plane = 0; plane < (planar ? stored.channels : 1); ++plane) {
    for (Index top = 0; top < rows; top += height) {
      const Index filled = std::min(height, rows - top);
      for (Index left = 0; left < columns; left += width) {
        const tmsize_t bytes =
            tiled
                ? TIFFReadEncodedTile(get(), TIFFComputeTile(get(), left, top, 0, plane), block.get(), stride * height)
                : TIFFReadEncodedStrip(get(), TIFFComputeStrip(get(), top, plane), block.get(), stride * filled);
        check(bytes >= stride * filled);
        for (Index y = 0; y < filled; ++y) {
          copy_run({block.get() + y * stride, std::min(width, columns - left), samples, planar ? 1 : stored.channels},
                   bits, stored.channels,
                   target + (((top + y) * columns + left) * stored.channels + plane) * size_of(stored.scalar));
        }
      }
    }
  }
}

void TiffFile::read_page(std::byte* target) const {
  Header stored = page_header();
  const bool palette = tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE;
  if (palette) stored.channels = 1;
  read_samples(stored, target);
  if (!palette) return;
  std::array<std::uint16_t*, 3> colours{};
  check(TIFFGetField(get(), TIFFTAG_COLORMAP, colours.data(), &colours[1], &colours[2]) != 0);
  // Backwards, so that the colours can overwrite the indices.
  for (Index i = stored.extent().size() - 1; i >= 0; --i) {
    const auto index = static_cast<std::size_t>(target[i]);
    for (int c = 0; c < 3; ++c) target[3 * i + c] = static_cast<std::byte>(colours[c][index] >> 8);
  }
}

}  // namespace biokern::io
