// One look of the network at a region, and the lesion that it sees there.
#pragma once

#include "tumor/features.hpp"

namespace biokern::tumor {

struct Look {
  /// On the network's grid.
  Image<Odds> odds;
  /// The log odds that there is a lesion.
  double presence = 0;
};

/// Pixels of unknown size count as 1 mm wide.
[[nodiscard]] double voxel_mm3(const Spacing& spacing_mm);

/// The one that suits a region of this size.
[[nodiscard]] const Network& network_for(Shape region, const Spacing& spacing_mm, bool volume);

/// The cells that hold some of `seeds`, spread over them all. Both `seeds` and `region` are in voxels.
[[nodiscard]] std::vector<Voxel> seed_cells(std::span<const Voxel> seeds, const Box& region, Shape grid);

/// The mean over the channels, by how clearly each shows a lesion. A mirrored look reverses x on the way in and out,
/// and so makes other mistakes.
[[nodiscard]] Look look(Context& context, const Network& network, const Sight& sight);

struct Outline {
  /// 1 on the cells of the lesion: those with even odds or better that connect to a seed, or else to `peak`.
  Image<std::uint8_t> mask;
  /// Around them; empty if there are none.
  std::optional<Box> bounds;
  /// A cell that is surely lesion, near the middle or the seeds.
  Voxel peak{};
  /// One minus the Dice between the mask and the probabilities.
  double doubt = 1;
};

[[nodiscard]] Outline outline_of(const Image<Odds>& odds, std::span<const Voxel> cells);

/// From the cells of a grid to the voxels of the region that it covers.
[[nodiscard]] Transform cells_to_voxels(Shape grid, const Box& region);

[[nodiscard]] inline double probability(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

}  // namespace biokern::tumor
