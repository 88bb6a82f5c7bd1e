// Reading images, volumes and arrays.
#pragma once

#include "biokern/io/array.hpp"

namespace biokern::io {

/// What a picture with a palette gives.
enum class Palette : std::uint8_t {
  automatic,  ///< Its indices where they are what `Purpose` needs, or else its colours.
  colours,
  indices,
};

/// What the values are read for.
enum class Purpose : std::uint8_t {
  any,
  measuring,  ///< A palette that only tints grey levels is left off.
  labels,     ///< Every palette is left off, and the layers of a segmentation become one.
};

struct ReadOptions {
  /// The array in a MAT or HDF5 file, with struct fields after dots; else its only matrix.
  std::string variable;
  /// Which series in a DICOM folder, counted as the refusal lists them.
  std::optional<int> series;
  /// Which volume of 4-D data.
  std::optional<Index> volume;
  /// Interpolate a DICOM series with uneven gaps, and take the nearest labels from another grid.
  bool resample = false;
  /// Replaces the file's spacing on the axes given.
  Spacing spacing_mm;
  /// A header that promises more pixels is refused before any memory is taken.
  Index max_pixels = Index{4} << 30;
  Palette palette = Palette::automatic;
  Purpose purpose = Purpose::any;
};

[[nodiscard]] OptionList describe(ReadOptions& options);

struct Decoder;

/// An open image file, DICOM folder or folder of frames. The format follows from the content.
///
/// Folders, TIFF stacks and multi-frame DICOM decode only the frames asked for, in parallel, so a long pullback can be
/// streamed. Faults throw InvalidInput with the file's name, the cause and the remedy; remarks go to `context.warn`.
class Reader {
 public:
  /// `context` must outlive the reader.
  Reader(Context& context, const std::filesystem::path& path, const ReadOptions& options = {});

  [[nodiscard]] const Header& header() const { return header_; }
  /// Some of the `header().extent().z` frames, with three axes.
  [[nodiscard]] Array read(Range frames) const;
  [[nodiscard]] Array read() const;

 private:
  Context* context_;
  std::shared_ptr<Decoder> decoder_;
  Header header_;
  /// Where the chosen volume starts among the file's frames.
  Index first_frame_ = 0;
};

/// All of `Reader(context, path, options)`.
[[nodiscard]] Array read(Context& context, const std::filesystem::path& path, const ReadOptions& options = {});

/// What `read` would give for a file that holds `array`: with the spacing and the volume that `options` choose.
[[nodiscard]] Array select(Array array, const ReadOptions& options);

/// A file's bytes. Throws InvalidInput if it is missing, empty or unreadable.
[[nodiscard]] std::string read_bytes(const std::filesystem::path& path);

}  // namespace biokern::io
