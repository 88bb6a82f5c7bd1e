// What the network says of a box: one look at the box as it was drawn, then some at boxes fitted to what it finds.
#pragma once

#include "tumor/tones.hpp"

namespace biokern::tumor {

/// Odds on a grid that covers part of a box, to be read at the box's voxels.
class OddsMap {
 public:
  OddsMap() = default;
  OddsMap(const Image<Odds>& odds, const Box& region, Shape box);

  [[nodiscard]] OddsField field() const;

  /// Inside a border of cells that are surely background, which stands for all outside the region.
  Image<Odds> cells;
  /// For the voxels along x, then y, then z, as OddsField's.
  std::vector<std::int32_t> places;

 private:
  Shape box_;
};

struct Evidence {
  OddsMap odds;
  /// The voxels that a cell spans within a slice.
  double cell_width = 1;
  /// Stands in for object seeds where there are none.
  Voxel peak{};
  /// The probability that there is a lesion, and the doubt of its extent: how soft the outline is, and how far the
  /// looks differ.
  double presence = 0;
  double doubt = 1;
  /// Of the last look but one, against 1 for the last.
  double box_weight = 0;
  /// The seeds fill much of the lesion, as an earlier outline does.
  bool is_painted = false;
  /// Only for lesions that stand out.
  std::optional<Tones> tones;
};

/// `channels` cover the box, dense, in host memory and in its Frame; so do the object seeds.
[[nodiscard]] Evidence weigh_evidence(Context& context, std::span<const ImageView<const float>> channels,
                                      std::span<const Voxel> seeds, const Options& options);

}  // namespace biokern::tumor
