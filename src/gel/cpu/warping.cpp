#include "gel/compare/warping.hpp"

#include "core/parallel.hpp"
#include "gel/compare/spline.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gel/cpu/warping.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::gel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// `warped_pixel` along a row.
void sample_row(const WarpedView& view, Index y, float* values) {
  const float* pixels = view.surface.pixels;
  const std::int32_t width = view.surface.width;
  const std::int32_t height = view.surface.height;
  const Index count = view.shape.x;
  const float* lines = view.lines.row(view.blends[y].first);
  const std::array<float, 4> weights = view.blends[y].weights;
  const float blank = view.blank;
  ops::cpu::HWY_NAMESPACE::for_lanes_overlapping<float>(count, [=](auto d, Index i) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> whole;
    auto inside = hn::Eq(hn::Zero(d), hn::Zero(d));
    // The pixel before the place along one axis, and the share of the way to the next.
    const auto locate = [&](const float* line, std::int32_t size, auto& share) HWY_ATTR {
      auto place = hn::Set(d, weights[0]) * hn::LoadU(d, line);
      for (int k = 1; k < 4; ++k) place = place + hn::Set(d, weights[k]) * hn::LoadU(d, line + 2 * count * k);
      const auto within = hn::Min(hn::Max(place, hn::Zero(d)), hn::Set(d, static_cast<float>(size - 1)));
      inside = hn::And(inside, hn::Le(hn::Abs(place - within), hn::Set(d, 0.5F)));
      const auto before = hn::Min(hn::Max(hn::ConvertTo(whole, within), hn::Zero(whole)), hn::Set(whole, size - 2));
      share = within - hn::ConvertTo(d, before);
      return before;
    };
    auto right = hn::Zero(d);
    auto down = hn::Zero(d);
    const auto corner =
        locate(lines + i, width, right) + locate(lines + count + i, height, down) * hn::Set(whole, width);
    // A gentle warp mostly keeps neighbours side by side, and a load costs far less than a gather.
    const std::int32_t first = hn::GetLane(corner);
    const bool in_a_row = hn::AllTrue(whole, corner == hn::Iota(whole, first));
    const auto along = [&](const float* row) HWY_ATTR {
      const auto left = in_a_row ? hn::LoadU(d, row + first) : hn::GatherIndex(d, row, corner);
      const auto next = in_a_row ? hn::LoadU(d, row + first + 1) : hn::GatherIndex(d, row + 1, corner);
      return left + (next - left) * right;
    };
    const auto upper = along(pixels);
    hn::StoreU(hn::IfThenElse(inside, upper + (along(pixels + width) - upper) * down, hn::Set(d, blank)), d,
               values + i);
  });
}

}  // namespace
}  // namespace biokern::gel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::gel {

HWY_EXPORT(sample_row);

WarpedView::WarpedView(const Image<float>& image, const Warp& warp, Shape extent, float beyond, Index factor,
                       Index margin)
    : surface(surface_of(image)),
      shape(extent),
      blank(beyond),
      lines({2 * shape.x, std::ssize(warp.controls) / warp.columns}) {
  const auto scale = static_cast<double>(factor);
  const auto blends_along = [&](Index size, Index controls) {
    std::vector<Blend> all(size);
    for (Index i = 0; i < size; ++i) {
      const auto [first, exact] =
          basis_at((static_cast<double>(i - margin) + 0.5) * scale - 0.5, warp.spacing, static_cast<int>(controls));
      all[i].first = first;
      std::ranges::transform(exact, all[i].weights.begin(), [](double weight) { return static_cast<float>(weight); });
    }
    return all;
  };
  blends = blends_along(shape.y, lines.shape().y);
  const std::vector<Blend> across = blends_along(shape.x, warp.columns);
  std::vector<float> places(warp.columns);
  float* out = lines.data();
  for (Index line = 0; line < lines.shape().y; ++line) {
    for (double Point::* axis : {&Point::x, &Point::y}) {
      for (Index k = 0; k < warp.columns; ++k)
        places[k] = static_cast<float>((warp.controls[line * warp.columns + k].*axis + 0.5) / scale - 0.5);
      for (const Blend& blend : across) *out++ = blend.place(places.data(), 1, 0);
    }
  }
}

void WarpedView::row(Index y, float* values) const { HWY_DYNAMIC_DISPATCH(sample_row)(*this, y, values); }

Image<float> WarpedView::image(Context& context) const {
  Image<float> seen(context, shape);
  parallel_for(context, shape.y, 128, [&](Range rows) {
    for (Index y = rows.begin; y < rows.end; ++y) row(y, seen.row(y));
  });
  return seen;
}

}  // namespace biokern::gel
#endif
