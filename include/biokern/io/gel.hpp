// The gel method's own files: edits, known spots, and a study's design and landmarks.
#pragma once

#include <filesystem>

#include "biokern/gel/compare.hpp"
#include "biokern/io/nesting.hpp"

namespace biokern::io {

[[nodiscard]] std::vector<gel::Edit> read_edits(const std::filesystem::path& path, int max_nesting = kMaxNesting);
void write_edits(const std::filesystem::path& path, const std::vector<gel::Edit>& edits);

/// A sheet with x, y, and pi or weight_kda or both.
[[nodiscard]] std::vector<gel::KnownSpot> read_known_spots(const std::filesystem::path& path);

struct Design {
  /// Named by their cells in the column `file`.
  std::vector<gel::Sample> samples;
  std::vector<std::filesystem::path> files;
};

/// A sheet with file and group, and optionally gel and channel. The group "standard" is DIGE's pooled standard.
[[nodiscard]] Design read_design(const std::filesystem::path& path);
/// Adds a sheet with file, x, y, reference_x and reference_y to the design.
void read_landmarks(const std::filesystem::path& path, Design& design);

}  // namespace biokern::io
