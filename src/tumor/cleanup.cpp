#include "tumor/cleanup.hpp"

#include <span>

#include "ops/components.hpp"

namespace biokern::tumor {
void keep_seeded_and_fill(Image<std::uint8_t>& mask, const Image<Hint>& hints) {
  const Shape shape = mask.shape();
  const auto marks = [&](Index row, Range x) { return std::span(hints.row(row) + x.begin, x.size()); };
  if (std::memchr(hints.data(), kObject, hints.size()) != nullptr) {
    ops::Components(mask, 1, true).invert_loose(mask, [&](Index row, Range x) {
      return std::ranges::max(marks(row, x)) == kObject;
    });
  }
  ops::Components(mask, 0, false).invert_loose(mask, [&](Index row, Range x) {
    const Index y = row % shape.y;
    return y == 0 || y == shape.y - 1 || x.begin == 0 || x.end == shape.x ||
           std::ranges::min(marks(row, x)) <= kBackground;
  });
}

}  // namespace biokern::tumor
