// One decoder for the three builds of libjpeg. Their names collide, so each has a source of its own, which
// includes that build's jpeglib.h and jerror.h before this.
#pragma once

#include <algorithm>
#include <vector>

#include "io/dicom/codecs.hpp"

namespace biokern::io::dicom {

/// The library's errors unwind through it as exceptions.
static Colours decode_with_libjpeg(const Packed& frame, bool is_lossy) {
  struct Decompressor {
    jpeg_error_mgr errors{};
    jpeg_source_mgr source{};
    jpeg_decompress_struct state{};
    ~Decompressor() { jpeg_destroy_decompress(&state); }
  } own;
  auto& jpeg = own.state;
  jpeg.err = jpeg_std_error(&own.errors);
  jpeg.client_data = const_cast<Packed*>(&frame);
  own.errors.error_exit = [](j_common_ptr self) { static_cast<const Packed*>(self->client_data)->require(false); };
  // The library only warns where it pads missing data.
  own.errors.emit_message = [](j_common_ptr self, int level) {
    const int code = self->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
      self->err->error_exit(self);
  };
  jpeg_CreateDecompress(&jpeg, JPEG_LIB_VERSION, sizeof jpeg);
  own.source.next_input_byte = reinterpret_cast<const unsigned char*>(frame.stream.data());
  own.source.bytes_in_buffer = frame.stream.size();
  own.source.init_source = own.source.term_source = [](j_decompress_ptr) {};
  own.source.fill_input_buffer = [](j_decompress_ptr self) -> boolean {
    refuse_truncated(static_cast<const Packed*>(self->client_data)->instance.header.source);
  };
  own.source.skip_input_data = [](j_decompress_ptr self, long count) {
    const std::size_t skipped = std::clamp<long>(count, 0, static_cast<long>(self->src->bytes_in_buffer));
    self->src->next_input_byte += skipped;
    self->src->bytes_in_buffer -= skipped;
  };
  own.source.resync_to_restart = jpeg_resync_to_restart;
  jpeg.src = &own.source;
  jpeg_read_header(&jpeg, 1);
  frame.require_shape(jpeg.image_width, jpeg.image_height, jpeg.num_components, jpeg.data_precision);

  // A stream that says what its colours are overrules the header, which often says RGB of any JPEG.
  bool converts = false;
  if (is_lossy && jpeg.num_components == 3) {
    const auto* parts = jpeg.comp_info;
    converts = jpeg.saw_JFIF_marker || jpeg.saw_Adobe_marker || parts[0].component_id == 'R' ||
               parts[0].h_samp_factor > parts[1].h_samp_factor || frame.instance.encoding.photometric != "RGB";
  }
  if (!converts) jpeg.out_color_space = jpeg.jpeg_color_space = JCS_UNKNOWN;
  jpeg_start_decompress(&jpeg);
  const std::size_t width = std::size_t{jpeg.output_width} * jpeg.num_components;
  const bool fits = 8 * sizeof(JSAMPLE) == static_cast<std::size_t>(frame.instance.encoding.bits_allocated);
  std::vector<JSAMPLE> line(width);
  for (std::size_t y = 0; y < jpeg.output_height; ++y) {
    JSAMPLE* row = fits ? reinterpret_cast<JSAMPLE*>(frame.target.data()) + y * width : line.data();
    frame.require(jpeg_read_scanlines(&jpeg, &row, 1) == 1);
    for (std::size_t x = 0; x < width && !fits; ++x) frame.put(y * width + x, line[x]);
  }
  return {.converted = converts};
}

}  // namespace biokern::io::dicom
