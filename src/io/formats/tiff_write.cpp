// Deflated TIFF. Stacks carry ImageJ's description, which is where readers look for a slice spacing.
#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "io/compression.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff_file.hpp"

namespace biokern::io {
namespace {

std::string stack_description(const Array& array) {
  const Index frames = array.extent().z;
  const Index slices = array.shape[array.shape.size() - 3];
  std::string text = fmt::format("ImageJ=1.11a\nimages={}\n{}={}\nframes={}\n", frames,
                                 volume_rank(array) == 2 ? "channels" : "slices", slices, frames / slices);
  const Spacing& spacing = array.geometry.spacing_mm;
  if (spacing.x && spacing.y) text += "unit=mm\n";
  if (spacing.z) text += fmt::format("spacing={}\n", *spacing.z);
  return text;
}

void describe_page(TIFF* tiff, const Array& array, Index strip_rows) {
  const auto [columns, rows, frames] = array.extent();
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(columns));
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(rows));
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(strip_rows));
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, array.channels);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(array.scalar)));
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_format(array.scalar));
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               array.channels == 3   ? PHOTOMETRIC_RGB
               : array.white_is_zero ? PHOTOMETRIC_MINISWHITE
                                     : PHOTOMETRIC_MINISBLACK);
  if (const Spacing& spacing = array.geometry.spacing_mm; spacing.x && spacing.y) {
    const double unit_mm = frames > 1 ? 1 : 10;
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, frames > 1 ? RESUNIT_NONE : RESUNIT_CENTIMETER);
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, unit_mm / *spacing.x);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, unit_mm / *spacing.y);
  }
}

}  // namespace

void write_tiff(Context& context, const Path& path, const Array& array) {
  const Index rows = array.extent().y;
  const Index frames = array.extent().z;
  const auto row_bytes = static_cast<Index>(array.frame_bytes()) / rows;
  const Index strip_rows = std::clamp<Index>((Index{256} << 10) / row_bytes, 1, rows);
  const Index strips = divide_up(rows, strip_rows);
  std::vector<std::string> packed(frames * strips);
  parallel_tasks(context, frames * strips, [&](Index i, int /*worker*/) {
    const Index top = i % strips * strip_rows;
    packed[i] = deflated(array.values<const std::byte>().subspan((i / strips * rows + top) * row_bytes,
                                                                 std::min(strip_rows, rows - top) * row_bytes));
  });

  const TiffFile file(path, array.bytes() < (std::size_t{3} << 30) ? "w" : "w8");
  if (!file.get()) fail_writing(path);
  if (frames > 1) TIFFSetField(file.get(), TIFFTAG_IMAGEDESCRIPTION, stack_description(array).c_str());
  for (Index frame = 0; frame < frames; ++frame) {
    describe_page(file.get(), array, strip_rows);
    for (Index strip = 0; strip < strips; ++strip) {
      std::string& bytes = packed[frame * strips + strip];
      if (TIFFWriteRawStrip(file.get(), strip, bytes.data(), std::ssize(bytes)) < 0) fail_writing(path);
    }
    if (TIFFWriteDirectory(file.get()) == 0) fail_writing(path);
  }
}

}  // namespace biokern::io
