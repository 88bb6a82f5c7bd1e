#include "io/formats/tiff_file.hpp"

#include <cmath>
#include <cstring>

#include "core/portable.hpp"
#include "io/palette.hpp"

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
  /// Samples to a stored pixel, the first that is wanted, and how many are.
  Index samples;
  Index first;
  Index wanted;
};

/// Sample `position` of a row whose samples are not whole bytes. The most significant bits come first.
std::uint16_t packed_sample(const std::byte* row, Index position, int bits) {
  unsigned value = 0;
  for (Index bit = position * bits; bit < (position + 1) * bits; ++bit)
    value = value << 1 | (static_cast<unsigned>(row[bit / 8]) >> (7 - bit % 8) & 1);
  return value;
}

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                                    : std::ldexp(fraction + (exponent > 0 ? 1024.F : 0.F), std::max(exponent, 1) - 25);
  return bits >> 15 == 0 ? size : -size;
}

void copy_run(const Run& run, int bits, const Header& page, std::byte* target) {
  const auto bytes = static_cast<Index>(size_of(page.scalar));
  if (bits == 8 * bytes && run.samples == page.channels && run.wanted == page.channels) {
    std::memcpy(target, run.source, run.pixels * page.channels * bytes);
    return;
  }
  for (Index x = 0; x < run.pixels; ++x) {
    for (Index c = 0; c < run.wanted; ++c) {
      const Index from = x * run.samples + run.first + c;
      std::byte* to = target + (x * page.channels + c) * bytes;
      if (bits == 8 * bytes) {
        std::memcpy(to, run.source + from * bytes, bytes);
      } else if (page.scalar == Scalar::f32) {
        const float value = from_half(reinterpret_cast<const std::uint16_t*>(run.source)[from]);
        std::memcpy(to, &value, sizeof value);
      } else {
        const std::uint16_t value = packed_sample(run.source, from, bits);
        std::memcpy(to, &value, bytes);
      }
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
  if (colour ? samples < 3 : photometric > PHOTOMETRIC_PALETTE || samples < 1) {
    refuse_file(path_, "its colour space (photometric {}, {} channels) is not supported; save it as grey or RGB",
                photometric, samples);
  }
  const auto format = tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_packed = format == SAMPLEFORMAT_UINT && bits > 0 && bits < 16 && bits != 8;
  const std::size_t width = is_packed                                     ? round_up<int>(bits, 8)
                            : format == SAMPLEFORMAT_IEEEFP && bits == 16 ? 32
                                                                          : bits;
  for (int type = 0; type <= static_cast<int>(photometric == PHOTOMETRIC_PALETTE ? Scalar::u16 : Scalar::c128);
       ++type) {
    const auto scalar = static_cast<Scalar>(type);
    if (sample_format(scalar) != format || size_of(scalar) * 8 != width) continue;
    return {.source = path_,
            .format = "TIFF",
            .scalar = scalar,
            .shape = {tag<std::uint32_t>(TIFFTAG_IMAGELENGTH), tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)},
            .channels = colour ? 3 : 1,
            .white_is_zero = photometric == PHOTOMETRIC_MINISWHITE,
            .ceiling = is_packed && bits > 1 ? std::optional(std::exp2(bits) - 1) : std::nullopt};
  }
  refuse_file(path_, "{}-bit TIFF of sample format {} is not supported; save it with 8 or 16 bits, or as 32-bit floats",
              bits, format);
}

Index TiffFile::grey_samples() const {
  if (tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) > PHOTOMETRIC_MINISBLACK) return 1;
  std::uint16_t count = 0;
  std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  const bool has_alpha = count > 0 && kinds[count - 1] != EXTRASAMPLE_UNSPECIFIED;
  return std::max(tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) - (has_alpha ? 1 : 0), 1);
}

std::vector<Rgb> TiffFile::palette() const {
  if (tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_PALETTE) return {};
  std::array<std::uint16_t*, 3> levels{};
  check(TIFFGetField(get(), TIFFTAG_COLORMAP, levels.data(), &levels[1], &levels[2]) != 0);
  const std::size_t size = std::size_t{1} << tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  return eight_bit_palette({levels[0], size}, {levels[1], size}, {levels[2], size});
}

void TiffFile::read_page(std::byte* target, Index sample) const {
  const Header stored = page_header();
  check(sample < grey_samples());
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
            tiled ? TIFFReadEncodedTile(get(), TIFFComputeTile(get(), left, top, 0, planar ? sample + plane : 0),
                                        block.get(), stride * height)
                  : TIFFReadEncodedStrip(get(), TIFFComputeStrip(get(), top, planar ? sample + plane : 0), block.get(),
                                         stride * filled);
        check(bytes >= stride * filled);
        for (Index y = 0; y < filled; ++y) {
          copy_run({block.get() + y * stride, std::min(width, columns - left), samples, planar ? 0 : sample,
                    planar ? 1 : stored.channels},
                   bits, stored,
                   target + (((top + y) * columns + left) * stored.channels + plane) * size_of(stored.scalar));
        }
      }
    }
  }
}

}  // namespace biokern::io
