#include <cstdio>
// jpeglib.h needs FILE first.
extern "C" {
#include <gdcmjpeg/16/jpeglib.h>
// jerror.h needs jpeglib.h first.
#include <gdcmjpeg/16/jerror.h>
}

#include "io/dicom/jpeg.hpp"

namespace biokern::io::dicom {

Colours decode_lossless_jpeg(const Packed& frame) { return decode_with_libjpeg(frame, false); }

}  // namespace biokern::io::dicom
