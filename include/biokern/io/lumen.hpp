// Opening pullbacks, and the lumen's stored documents.
#pragma once

#include "biokern/io/nesting.hpp"
#include "biokern/io/read.hpp"
#include "biokern/lumen.hpp"

namespace biokern::io {

struct PullbackReadOptions {
  ReadOptions file;
  /// Rows are A-lines, though the file does not say so.
  bool polar = false;
  /// Values of more than 8 bits are linear intensities, and are compressed as a console would.
  bool log_compress = false;
};

[[nodiscard]] OptionList describe(PullbackReadOptions& options);

/// Frames that are decoded when they are needed; `context` must outlive them. Values of more than 8 bits are stretched
/// over 0 to 255, frame by frame. Throws InvalidInput.
[[nodiscard]] lumen::Pullback open_pullback(Context& context, const std::filesystem::path& path,
                                            const PullbackReadOptions& options = {});
/// The same for frames in memory, which must outlive the pullback.
[[nodiscard]] lumen::Pullback as_pullback(Context& context, const Array& array,
                                          const PullbackReadOptions& options = {});

/// "biokern.corrections/2", or 1. Throws InvalidInput if the file was made for a pullback of another `shape`.
[[nodiscard]] lumen::Corrections read_corrections(const std::filesystem::path& path, Shape shape,
                                                  int max_nesting = kMaxNesting);
void write_corrections(const std::filesystem::path& path, const lumen::Corrections& corrections, Shape shape);

/// `lumen::mask` as a NIfTI file. For a .nii.gz, only a few frames are in memory at a time.
void write_mask(Context& context, const std::filesystem::path& path, const lumen::Result& result);

/// "biokern.contours/1": each frame's points, in the input's pixels.
void write_contours(const std::filesystem::path& path, const lumen::Result& result);

/// As much of a result folder as `lumen::compare` reads. Throws InvalidInput.
[[nodiscard]] lumen::Result read_lumen_baseline(const std::filesystem::path& folder, int max_nesting = kMaxNesting);

}  // namespace biokern::io
