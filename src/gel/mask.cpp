#include "gel/mask.hpp"

namespace biokern::gel {

void Mask::assign(std::span<const std::uint32_t> pixels, Index image_width) {
  const auto stride = static_cast<std::uint32_t>(image_width);
  const auto [left, right] = std::ranges::minmax(pixels, {}, [&](std::uint32_t pixel) { return pixel % stride; });
  const auto [top, bottom] = std::ranges::minmax(pixels);
  const auto width = static_cast<int>(right % stride - left % stride) + 3;
  inside.assign(width * (bottom / stride - top / stride + 3), 0);
  cells.clear();
  for (const std::uint32_t pixel : pixels) {
    cells.push_back(static_cast<int>((pixel / stride - top / stride + 1) * width + pixel % stride - left % stride + 1));
    inside[cells.back()] = 1;
  }
  steps = {{{-width - 1, kDiagonalStep},
            {-width, kStraightStep},
            {-width + 1, kDiagonalStep},
            {-1, kStraightStep},
            {1, kStraightStep},
            {width - 1, kDiagonalStep},
            {width, kStraightStep},
            {width + 1, kDiagonalStep}}};
}

}  // namespace biokern::gel
