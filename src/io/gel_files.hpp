// The gel method's own files: edits, known spots, and a study's design and landmarks.
#pragma once

#include "biokern/gel/compare.hpp"
#include "biokern/io/nesting.hpp"
#include "io/files.hpp"

namespace biokern::io {

[[nodiscard]] std::vector<gel::Edit> read_edits(const Path& path, int max_nesting = kMaxNesting);
void write_edits(const Path& path, const std::vector<gel::Edit>& edits);

/// A sheet with x, y, and pi or weight_kda or both.
[[nodiscard]] std::vector<gel::KnownSpot> read_known_spots(const Path& path);

struct Design {
  /// Named by their cells in the column `file`.
  std::vector<gel::Sample> samples;
  std::vector<Path> files;
};

/// A sheet with file and group, and optionally gel and channel. The group "standard" is DIGE's pooled standard.
[[nodiscard]] Design read_design(const Path& path);
/// Adds a sheet with file, x, y, reference_x and reference_y to the design.
void read_landmarks(const Path& path, Design& design);

}  // namespace biokern::io
