// Erosion and dilation by a square: van Herk's method down the columns, windows that grow fourfold along the rows.
#include "core/parallel.hpp"
#include "ops/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/morphology.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::ops::cpu::HWY_NAMESPACE {
namespace {

/// `out` may be `a`, with `b` further on in the same memory.
template <Extreme Which>
void combine(const Level* a, const Level* b, Index count, Level* out) {
  for_lanes<Level>(count, [=](auto d, Index x) HWY_ATTR {
    const auto p = hn::LoadU(d, a + x);
    const auto q = hn::LoadU(d, b + x);
    hn::StoreU(Which == Extreme::least ? hn::Min(p, q) : hn::Max(p, q), d, out + x);
  });
}

/// out[x] = the extreme of line[x + offset] over four offsets that rise from 0; `out` may be `line`. This needs only
/// the cache, so the row `soon` is fetched meanwhile.
template <Extreme Which>
void combine_four(const Level* line, std::array<Index, 3> offsets, Index count, Level* out, const Level* soon) {
  for_lanes<Level>(count, [=](auto d, Index x) HWY_ATTR {
    __builtin_prefetch(soon + x, 0, 2);
    auto best = hn::LoadU(d, line + x);
    for (const Index offset : offsets) {
      const auto other = hn::LoadU(d, line + x + offset);
      best = Which == Extreme::least ? hn::Min(best, other) : hn::Max(best, other);
    }
    hn::StoreU(best, d, out + x);
  });
}

/// Block b holds the `side` result rows from b * side. Their windows all contain one pivot row, so each is a suffix
/// that ends there joined with a prefix that starts there.
template <Extreme Which>
void extreme_blocks(const Plane& image, Index radius, Range blocks, Plane& result) {
  constexpr Index kSlack = 64;  // Lets each growing pass run in whole vectors.
  const Index width = image.shape().x;
  const Index height = image.shape().y;
  const Index side = 2 * radius + 1;
  const auto row = [&](Index y) { return image.row(std::clamp<Index>(y, 0, height - 1)); };
  // The next block's rows are fetched while this one is finished, unless the cache cannot hold both.
  const Index ahead = side * width <= Index{1} << 18 ? side : 1;
  std::vector<Level> prefix(width);
  std::vector<Level> line(width + 2 * radius + kSlack);
  for (Index top = blocks.begin * side; top < std::min(height, blocks.end * side); top += side) {
    const Index bottom = std::min(height, top + side);
    const Index pivot = top + radius;
    std::copy_n(row(pivot), width, prefix.begin());
    Level* last = result.row(bottom - 1);
    std::copy_n(row(pivot), width, last);
    for (Index y = bottom - 1 - radius; y < std::min(pivot, height); ++y) combine<Which>(last, row(y), width, last);
    for (Index y = bottom - 2; y >= top; --y) combine<Which>(result.row(y + 1), row(y - radius), width, result.row(y));

    for (Index y = top; y < bottom; ++y) {
      combine<Which>(prefix.data(), row(y + radius), width, prefix.data());
      combine<Which>(prefix.data(), result.row(y), width, &line[radius]);
      std::fill_n(line.begin(), radius, line[radius]);
      std::fill_n(&line[radius + width], radius, line[radius + width - 1]);
      // line[x] is the extreme of `span` values from x.
      Index span = 1;
      for (; 4 * span < side; span *= 4) {
        combine_four<Which>(line.data(), {span, 2 * span, 3 * span}, round_up(width + side - 4 * span, kSlack),
                            line.data(), row(y + radius + 1));
      }
      const Index rest = side - span;
      combine_four<Which>(line.data(), {std::min(span, rest), std::min(2 * span, rest), rest}, width, result.row(y),
                          result.row(std::min(y + ahead, height - 1)));
    }
  }
}

void square_blocks(const Plane& image, Index radius, Extreme extreme, Range blocks, Plane& result) {
  (extreme == Extreme::least ? extreme_blocks<Extreme::least> : extreme_blocks<Extreme::greatest>)(image, radius,
                                                                                                   blocks, result);
}

}  // namespace
}  // namespace biokern::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::ops::cpu {

HWY_EXPORT(square_blocks);

Plane square_extreme(Context& context, const Plane& image, Index radius, Extreme extreme) {
  Plane result(context, image.shape());
  const Index side = 2 * radius + 1;
  parallel_for(context, divide_up(image.shape().y, side), (Index{1} << 16) / (side * image.shape().x),
               [&](Range blocks) { HWY_DYNAMIC_DISPATCH(square_blocks)(image, radius, extreme, blocks, result); });
  return result;
}

}  // namespace biokern::ops::cpu
#endif
