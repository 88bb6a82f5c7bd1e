#include <cstdio>
// jpeglib.h needs FILE first.
#include <jpeglib.h>
// jerror.h needs jpeglib.h first.
#include <jerror.h>

#include "io/dicom/jpeg.hpp"

namespace biokern::io::dicom {

Colours decode_jpeg_8(const Packed& frame) { return decode_with_libjpeg(frame, true); }

}  // namespace biokern::io::dicom
