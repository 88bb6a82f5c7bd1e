// DICOM segmentations and structure sets.
#pragma once

#include <map>

#include "io/tumor/series.hpp"
#include "tumor/space.hpp"

namespace biokern::io {

/// The named segments of one file. They may overlap, so each is painted by itself.
class Outlines {
 public:
  /// Empty unless `path` is a segmentation or a structure set, or a folder that holds only one.
  [[nodiscard]] static std::optional<Outlines> open(const Path& path);

  /// Sets the voxels of a segment to `value` in `labels`, which covers `grid`. Throws InvalidInput if the two do not
  /// fit.
  void paint(Index number, const Header& grid, bool resample, Image<std::uint8_t>& labels, std::uint8_t value) const;
  /// "1: Liver, 2: Tumour".
  [[nodiscard]] std::string listed() const;
  /// Whether it says that it was drawn in other patient coordinates than those of `series`.
  [[nodiscard]] bool is_foreign_to(std::span<const SeriesFile> series) const;

  Path source;
  bool is_structure_set = false;
  /// By number.
  std::map<Index, std::string> names;

 private:
  void paint_frames(Index number, const tumor::Transform& to_voxels, bool resample, Image<std::uint8_t>& labels,
                    std::uint8_t value) const;
  void paint_contours(Index number, const tumor::Transform& to_voxels, Image<std::uint8_t>& labels,
                      std::uint8_t value) const;

  dicom::File file_;
};

/// Throws InvalidInput unless a segmentation can refer to `series`, whose image has `geometry`.
void require_referable(std::span<const SeriesFile> series, const Geometry& geometry);

/// A binary segmentation with segments from 1 to `count`. It copies the patient's and the study's identifiers.
void write_segmentation(const Path& path, const Image<std::uint8_t>& mask, const Geometry& geometry, Index count,
                        std::span<const SeriesFile> series);

}  // namespace biokern::io
