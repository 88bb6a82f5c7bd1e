// A box as the network sees it. scripts/tumor_training/inputs.py makes the same from its samples.
#pragma once

#include "tumor/cell_formulas.hpp"
#include "tumor/frame.hpp"

namespace biokern::tumor {

/// The LineWeights of the three axes, in two arrays.
struct GridWeights {
  /// Cells are the mean of several points, each interpolated between its two pixels.
  GridWeights(Shape pixels, Shape grid);

  /// With the arrays at these places, which may be on the device.
  [[nodiscard]] LineWeights along(int axis, const std::int32_t* all_first, const float* all_shares) const;
  [[nodiscard]] LineWeights along(int axis) const { return along(axis, first.data(), shares.data()); }

  std::array<Index, 3> cells;
  std::array<int, 3> taps{};
  std::vector<std::int32_t> first;
  std::vector<float> shares;
};

/// Host pixels averaged, or interpolated, onto a grid that covers the same space.
[[nodiscard]] Image<float> to_grid(Context& context, ImageView<const float> pixels, Shape grid);

/// The kInputs values of each cell: its intensity, its rank, its likeness to the seeds and its closeness to them.
/// Without seeds, the likeness is to the middle cell. `mirrored` reverses x.
[[nodiscard]] std::vector<Activation> features(const Image<float>& cells, std::span<const Voxel> seeds,
                                               bool mirrored = false);

/// What the network is shown: one region of some channels, which are dense and on the host.
struct Sight {
  std::span<const ImageView<const float>> channels;
  Box region;
  /// At most kShownSeeds cells.
  std::span<const Voxel> seeds;
  bool mirrored = false;
};

/// With one view for each channel. Every back end gives the same answers.
[[nodiscard]] Answers show(Context& context, const Network& network, const Sight& sight);

namespace gpu {
[[nodiscard]] Answers show(cuda::Gpu& gpu, const Network& network, const Sight& sight, const ShownSeeds& seeds);
}

}  // namespace biokern::tumor
