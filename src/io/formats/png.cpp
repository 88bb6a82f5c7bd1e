// PNG, through libpng. Its errors unwind through it as exceptions.
#include <png.h>

#include <cmath>
#include <cstring>

#include "io/compression.hpp"
#include "io/formats.hpp"
#include "io/formats/png_rows.hpp"
#include "io/layout.hpp"
#include "io/palette.hpp"

namespace biokern::io {
namespace {

void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

struct Reading {
  Path path;
  std::string bytes = read_bytes(path);
  std::size_t offset = 0;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, refuse_damaged, ignore_warning);
  png_infop info = png_create_info_struct(png);

  ~Reading() { png_destroy_read_struct(&png, &info, nullptr); }

  static void refuse_damaged(png_structp png, png_const_charp message) {
    refuse_file(static_cast<Reading*>(png_get_error_ptr(png))->path, "is damaged ({}); copy or export it again",
                message);
  }

  static void supply(png_structp png, png_bytep target, std::size_t count) {
    Reading& reading = *static_cast<Reading*>(png_get_io_ptr(png));
    if (count > reading.bytes.size() - reading.offset) refuse_truncated(reading.path);
    std::memcpy(target, reading.bytes.data() + reading.offset, count);
    reading.offset += count;
  }
};

struct Writing {
  OutputFile file;
  png_structp png = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp, png_const_charp message) { fail("PNG: {}", message); },
      ignore_warning);
  png_infop info = png_create_info_struct(png);

  ~Writing() { png_destroy_write_struct(&png, &info); }
};

std::vector<Rgb> palette_of(png_structp png, png_infop info) {
  png_colorp entries = nullptr;
  int count = 0;
  png_get_PLTE(png, info, &entries, &count);
  std::vector<Rgb> palette;
  for (const png_color entry : std::span(entries, count)) palette.push_back({entry.red, entry.green, entry.blue});
  return palette;
}

std::vector<png_bytep> rows_of(const Array& array) {
  std::vector<png_bytep> rows(array.extent().y);
  for (std::size_t y = 0; y < rows.size(); ++y) {
    rows[y] = array.values<png_byte>().data() + y * (array.frame_bytes() / rows.size());
  }
  return rows;
}

}  // namespace

Decoder open_png(Context& context, const Path& path, const ReadOptions& options) {
  Reading reading{path};
  png_structp png = reading.png;
  png_infop info = reading.info;
  png_set_read_fn(png, &reading, Reading::supply);
  png_read_info(png, info);
  Header header{.source = path,
                .format = "PNG",
                .scalar = png_get_bit_depth(png, info) == 16 ? Scalar::u16 : Scalar::u8,
                .shape = {png_get_image_height(png, info), png_get_image_width(png, info)},
                .channels = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1};
  header.geometry.spacing_mm = {spacing_from_dpi(png_get_x_pixels_per_meter(png, info) * 0.0254),
                                spacing_from_dpi(png_get_y_pixels_per_meter(png, info) * 0.0254)};
  check_size(header, options);
  require_inflatable(path, png_get_rowbytes(png, info) * header.shape[0]);

  const std::size_t samples = png_get_channels(png, info);
  bool is_plain = png_get_bit_depth(png, info) >= 8 && png_get_interlace_type(png, info) == PNG_INTERLACE_NONE;
  if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
    if (applies_palette(palette_of(png, info), options)) {
      png_set_palette_to_rgb(png);
      is_plain = false;
    } else {
      header.channels = 1;
    }
  }
  png_set_packing(png);
  png_set_strip_alpha(png);
  png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const Array array = allocate_array(context, header, options);
  // libpng has read the first IDAT's length and type.
  if (!is_plain || !unpack_rows(std::string_view(reading.bytes).substr(reading.offset - 8), samples, context, array)) {
    png_read_image(png, rows_of(array).data());
    png_read_end(png, info);
  }

  png_uint_32 size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &size, &exif) == 0) return decoded(array);
  return decoded(upright(context, array, exif_orientation({reinterpret_cast<const char*>(exif), size})));
}

void write_png(const Path& path, const Array& array) {
  Writing writing{OutputFile(path)};
  png_structp png = writing.png;
  png_set_write_fn(
      png, &writing.file,
      [](png_structp self, png_bytep bytes, std::size_t count) {
        static_cast<OutputFile*>(png_get_io_ptr(self))->write(bytes, count);
      },
      [](png_structp) {});
  png_set_IHDR(png, writing.info, array.extent().x, array.extent().y, array.scalar == Scalar::u16 ? 16 : 8,
               array.channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (const Spacing& spacing = array.geometry.spacing_mm; spacing.x && spacing.y) {
    png_set_pHYs(png, writing.info, std::lround(1000 / *spacing.x), std::lround(1000 / *spacing.y),
                 PNG_RESOLUTION_METER);
  }
  png_write_info(png, writing.info);
  const std::string pixels = packed_rows(array);
  constexpr std::size_t kChunkBytes = std::size_t{1} << 20;
  for (std::size_t start = 0; start < pixels.size(); start += kChunkBytes) {
    png_write_chunk(png, reinterpret_cast<png_const_bytep>("IDAT"), reinterpret_cast<png_const_bytep>(&pixels[start]),
                    std::min(kChunkBytes, pixels.size() - start));
  }
  png_write_chunk(png, reinterpret_cast<png_const_bytep>("IEND"), nullptr, 0);
  writing.file.close();
}

}  // namespace biokern::io
