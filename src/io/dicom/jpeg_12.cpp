#include <cstdio>
// jpeglib.h needs FILE first.
extern "C" {
#include <gdcmjpeg/12/jpeglib.h>
// jerror.h needs jpeglib.h first.
#include <gdcmjpeg/12/jerror.h>
}

#include "io/dicom/jpeg.hpp"

namespace biokern::io::dicom {

Colours decode_jpeg_12(const Packed& frame) { return decode_with_libjpeg(frame, true); }

}  // namespace biokern::io::dicom
