// What DICOM adds to a scan: its files, other people's outlines, and SUV.
#pragma once

#include "biokern/tumor.hpp"
#include "io/tumor/outlines.hpp"
#include "tasks/source.hpp"

namespace biokern::tasks {

using Series = std::vector<io::SeriesFile>;

/// Returns `read()`, which reads `source` with `options`, and sets `series` to its files if those are DICOM.
[[nodiscard]] Loaded<float> read_with_series(const Source& source, const io::ReadOptions& options, Series& series,
                                             const std::function<Loaded<float>()>& read);

/// Where labels are to lie.
struct LabelGrid {
  const io::Header& header;
  bool resample = false;
  std::span<const io::SeriesFile> series;
};

/// These two are empty unless `source` is a DICOM segmentation or structure set. This one has each segment's number,
/// or only that of `label`.
[[nodiscard]] std::optional<Loaded<std::uint8_t>> outlined_truth(Context& context, const Source& source,
                                                                 const LabelGrid& grid, std::optional<int> label);
/// 1 on the segment `label` or else the only one, and 2 on any whose name holds "background".
[[nodiscard]] std::optional<Loaded<std::uint8_t>> outlined_seeds(Context& context, const Source& source,
                                                                 const LabelGrid& grid, std::optional<int> label);

/// Adds the SUV columns from the first PET among the scan and its channels, which `series` has in that order.
void add_uptake(Context& context, Table& table, std::span<const tumor::Lesion> lesions, const tumor::Scan& scan,
                std::span<const Series> series);

}  // namespace biokern::tasks
