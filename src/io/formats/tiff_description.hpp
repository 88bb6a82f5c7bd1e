// What ImageJ, OME and tifffile say of a TIFF file's pages, in the description of its first.
#pragma once

#include <functional>

#include "biokern/io/read.hpp"
#include "io/files.hpp"

namespace biokern::io {

struct TiffDescription {
  /// The axes before y and x: channels are volumes, and slices, or else times, are frames.
  std::vector<Index> axes;
  /// As in `Header`.
  std::string volume_kind;
  /// The page of each plane, in the order of `axes`.
  std::vector<Index> pages;
  /// Empty unless the description has units, which then replace the file's resolution.
  std::optional<Spacing> spacing_mm;
  /// From a stored value to what it measures; empty if they are the same.
  std::function<double(double)> calibration;
};

/// What the file itself holds.
struct TiffContents {
  Path path;
  Index pages = 1;
  /// Channels that lie in one page.
  Index samples = 1;
  /// Pixels to a unit along x and y; 0 where it has none.
  std::array<double, 2> resolution{};
  /// More pages than this cannot lie in it.
  Index most_pages = 1;
};

/// Any other text gives a plain stack. ImageJ may list more pages than there are directories. Throws InvalidInput.
[[nodiscard]] TiffDescription describe_tiff(Context& context, std::string_view text, const TiffContents& file,
                                            const ReadOptions& options);

}  // namespace biokern::io
