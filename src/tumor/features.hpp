// A box as the network sees it. scripts/tumor_training/inputs.py makes the same from its samples.
#pragma once

#include "tumor/frame.hpp"
#include "tumor/network.hpp"

namespace biokern::tumor {

/// The most seeds that the network is shown.
inline constexpr std::size_t kShownSeeds = 8;

/// Host pixels averaged, or interpolated, onto a grid that covers the same space.
[[nodiscard]] Image<float> to_grid(Context& context, ImageView<const float> pixels, Shape grid);

/// The kInputs values of each cell: its intensity, its rank, its likeness to the seeds and its closeness to them.
/// Without seeds, the likeness is to the middle cell.
[[nodiscard]] std::vector<Activation> features(const Image<float>& cells, std::span<const Voxel> seeds);

}  // namespace biokern::tumor
