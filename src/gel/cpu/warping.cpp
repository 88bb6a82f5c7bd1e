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

/// `lines` has four rows of `count` x and `count` y, which `weights` blend into the places to sample.
void sample_row(const Image<float>& image, const float* lines, std::array<float, 4> weights, Index count, float blank,
                float* values) {
  const auto width = static_cast<std::int32_t>(image.shape().x);
  const auto height = static_cast<std::int32_t>(image.shape().y);
  const float* pixels = image.data();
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
    const auto along = [&](const float* row) HWY_ATTR {
      const auto left = hn::GatherIndex(d, row, corner);
      return left + (hn::GatherIndex(d, row + 1, corner) - left) * right;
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

WarpedView::WarpedView(const Image<float>& image, const Warp& warp, Shape shape, float blank, Index factor,
                       Index margin)
    : image_(image),
      shape_(shape),
      blank_(blank),
      factor_(static_cast<double>(factor)),
      margin_(margin),
      spacing_(warp.spacing),
      lines_({2 * shape.x, std::ssize(warp.controls) / warp.columns}) {
  for (Index x = 0; x < shape.x; ++x) {
    const auto [left, weights] = basis_at(position(x), warp.spacing, warp.columns);
    for (Index line = 0; line < lines_.shape().y; ++line) {
      Point sum;
      for (int k = 0; k < 4; ++k) {
        const Point control = warp.controls[line * warp.columns + left + k];
        sum = {sum.x + weights[k] * control.x, sum.y + weights[k] * control.y};
      }
      lines_(x, line) = static_cast<float>((sum.x + 0.5) / factor_ - 0.5);
      lines_(shape.x + x, line) = static_cast<float>((sum.y + 0.5) / factor_ - 0.5);
    }
  }
}

void WarpedView::row(Index y, float* values) const {
  const auto [top, exact] = basis_at(position(y), spacing_, static_cast<int>(lines_.shape().y));
  std::array<float, 4> weights{};
  std::ranges::transform(exact, weights.begin(), [](double weight) { return static_cast<float>(weight); });
  HWY_DYNAMIC_DISPATCH(sample_row)(image_, lines_.row(top), weights, shape_.x, blank_, values);
}

Image<float> WarpedView::image(Context& context) const {
  Image<float> seen(context, shape_);
  parallel_for(context, shape_.y, 128, [&](Range rows) {
    for (Index y = rows.begin; y < rows.end; ++y) row(y, seen.row(y));
  });
  return seen;
}

}  // namespace biokern::gel
#endif
