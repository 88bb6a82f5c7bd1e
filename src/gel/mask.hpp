// One outline's pixels in a small grid of their own, for splitting it by shape.
#pragma once

#include "biokern/core/image.hpp"
#include "gel/rules.hpp"

namespace biokern::gel {

/// The bounding box of some pixels, with a margin of one all round so that each has its eight neighbours.
struct Mask {
  struct Step {
    int offset;
    int length;
  };

  /// Non-zero inside.
  std::vector<int> inside;
  /// The cell of each of the pixels.
  std::vector<int> cells;
  /// To the neighbours that come before a cell in raster order, then to those after it.
  std::array<Step, 8> steps{};

  /// Reuses the memory. `pixels` are indices into an image of `image_width`.
  void assign(std::span<const std::uint32_t> pixels, Index image_width);
};

/// Steps 8 and 9 of the paper: the part, from 0, of each of the mask's pixels. Returns the number of parts.
///
/// Depth is the chamfer distance to the outside. For h = 1, 2, ... pixels, the h-maxima of the depth are counted; at
/// the last h that leaves several, they become markers, ordered by their first deepest pixel. Each pixel goes to the
/// marker nearest along paths inside the mask, the earlier one in a tie. The mask must be 8-connected.
int split_reference(const Mask& mask, std::vector<int>& parts);

}  // namespace biokern::gel
