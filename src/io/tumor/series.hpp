// The DICOM files behind an image, for what its pixels and geometry leave out.
#pragma once

#include "biokern/io/read.hpp"
#include "io/dicom/fields.hpp"

namespace biokern::io {

struct SeriesFile {
  Path path;
  /// Of its frames that have one.
  std::vector<Vector3> positions_mm;
};

/// Those among `opened` that reading `source` with `options` made its image of. Empty unless they are DICOM.
[[nodiscard]] std::vector<SeriesFile> series_of(const Path& source, std::vector<Path> opened,
                                                const ReadOptions& options);

struct Dose {
  /// From pixel values to SUV by body weight.
  std::optional<double> factor;
  /// What the header lacks, if there is no factor.
  std::string obstacle;
};

/// Empty unless the series is PET.
[[nodiscard]] std::optional<Dose> dose_of(std::span<const SeriesFile> series);

}  // namespace biokern::io
