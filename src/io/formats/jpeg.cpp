// JPEG, through libjpeg. Its errors unwind through it as exceptions.
#include <cstdio>
// jpeglib.h needs FILE first.
#include <jerror.h>
#include <jpeglib.h>

#include <cstdlib>

#include "io/formats.hpp"
#include "io/layout.hpp"

namespace biokern::io {
namespace {

std::string message_of(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> text{};
  jpeg->err->format_message(jpeg, text.data());
  return text.data();
}

void refuse_fault(j_common_ptr jpeg) {
  const Path& path = *static_cast<const Path*>(jpeg->client_data);
  if (jpeg->err->msg_code == JWRN_JPEG_EOF) refuse_truncated(path);
  refuse_file(path, "cannot be decoded ({}); export it again as 8-bit grey or RGB", message_of(jpeg));
}

/// libjpeg only warns where it pads missing data with grey.
void refuse_padding(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !harmless) refuse_fault(jpeg);
}

int orientation_of(const jpeg_decompress_struct& jpeg) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (block.starts_with("Exif") && block.size() > 6) return exif_orientation(block.substr(6));
  }
  return 1;
}

}  // namespace

Decoder open_jpeg(Context& context, const Path& path, const ReadOptions& options) {
  const std::string bytes = read_bytes(path);
  Path name = path;
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors), .client_data = &name};
  errors.error_exit = refuse_fault;
  errors.emit_message = refuse_padding;
  jpeg_create_decompress(&jpeg);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> guard(&jpeg, jpeg_destroy_decompress);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&jpeg, TRUE);
  jpeg.out_color_space = jpeg.num_components == 1 ? JCS_GRAYSCALE : JCS_RGB;

  Header header{.source = path,
                .format = "JPEG",
                .shape = {jpeg.image_height, jpeg.image_width},
                .channels = jpeg.num_components == 1 ? 1 : 3};
  const double to_dpi = jpeg.density_unit == 1 ? 1 : jpeg.density_unit == 2 ? 2.54 : 0;
  header.geometry.spacing_mm = {spacing_from_dpi(jpeg.X_density * to_dpi), spacing_from_dpi(jpeg.Y_density * to_dpi)};
  const int orientation = orientation_of(jpeg);
  const Array array = allocate_array(context, header, options);
  jpeg_start_decompress(&jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = array.values<JSAMPLE>().data() + jpeg.output_scanline * header.shape[1] * header.channels;
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  return decoded(upright(context, array, orientation));
}

std::string encode_jpeg(const Array& array, int quality) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  errors.error_exit = [](j_common_ptr self) { fail("JPEG: {}", message_of(self)); };
  jpeg_create_compress(&jpeg);
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> guard(&jpeg, jpeg_destroy_compress);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = array.extent().x;
  jpeg.image_height = array.extent().y;
  jpeg.input_components = array.channels;
  jpeg.in_color_space = array.channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  // Colour at full resolution keeps outlines of one pixel visible; below this quality they blur anyway.
  if (quality >= 80) jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
  // libjpeg copies grey rows byte by byte, for a third of its time, unless it is given whole blocks as they are.
  const bool is_raw = array.channels == 1 && jpeg.image_width % DCTSIZE == 0;
  jpeg.raw_data_in = is_raw ? TRUE : FALSE;
  jpeg_start_compress(&jpeg, TRUE);
  while (jpeg.next_scanline < jpeg.image_height) {
    std::array<JSAMPROW, DCTSIZE> rows{};
    for (unsigned k = 0; k < DCTSIZE; ++k) {
      const Index y = std::min(jpeg.next_scanline + k, jpeg.image_height - 1);
      rows[k] = array.values<JSAMPLE>().data() + y * array.extent().x * array.channels;
    }
    JSAMPARRAY plane = rows.data();
    is_raw ? jpeg_write_raw_data(&jpeg, &plane, DCTSIZE) : jpeg_write_scanlines(&jpeg, plane, DCTSIZE);
  }
  jpeg_finish_compress(&jpeg);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace biokern::io
