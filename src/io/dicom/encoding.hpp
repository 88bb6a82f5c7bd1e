// How a DICOM file stores its pixels, and where.
#pragma once

#include "io/dicom/fields.hpp"
#include "io/dicom/instance.hpp"

namespace biokern::io::dicom {

/// Of a file with pixels. Throws InvalidInput for a form that is not decoded.
[[nodiscard]] Encoding encoding_of(const File& file, const Path& path, const ReadOptions& options);

/// Fills in the frames' `parts`. Throws InvalidInput unless they are all there.
void locate_frames(const PixelData& pixels, Instance& instance);

}  // namespace biokern::io::dicom
