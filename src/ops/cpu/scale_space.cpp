#include "ops/scale_space.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "core/portable.hpp"
#include "ops/gaussian.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/scale_space.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::ops::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using cpu::HWY_NAMESPACE::for_lanes_overlapping;

void determinant_rows(const Image<float>& image, float scale, Image<float>& result) {
  const Index width = image.shape().x;
  for (Index y = 1; y + 1 < image.shape().y; ++y) {
    for_lanes_overlapping<float>(width - 2, [=, in = &image(1, y), out = &result(1, y)](auto d, Index x) HWY_ATTR {
      const auto at = [&](Index dx, Index dy) HWY_ATTR { return hn::LoadU(d, in + x + dx + dy * width); };
      const auto twice = at(0, 0) + at(0, 0);
      const auto xy = hn::Set(d, 0.25F) * (at(1, 1) - at(-1, 1) - at(1, -1) + at(-1, -1));
      const auto determinant = (at(-1, 0) + at(1, 0) - twice) * (at(0, -1) + at(0, 1) - twice) - xy * xy;
      hn::StoreU(hn::Set(d, scale) * determinant, d, out + x);
    });
  }
}

void find_maxima(std::span<const Image<float>, 3> levels, std::vector<Index>& pixels) {
  const Index width = levels[1].shape().x;
  for (Index y = 2; y + 2 < levels[1].shape().y; ++y) {
    Index done = 0;
    for_lanes_overlapping<float>(width - 4, [&, first = y * width + 2](auto d, Index x) HWY_ATTR {
      const auto value = hn::LoadU(d, &levels[1][first + x]);
      auto greatest = hn::Gt(value, hn::Zero(d));
      for (const int level : {1, 0, 2}) {
        for (int i = 0; i < 9; ++i) {
          const auto other = hn::LoadU(d, &levels[level][first + x + i % 3 - 1 + (i / 3 - 1) * width]);
          if (level != 1 || i != 4) greatest = hn::And(greatest, hn::Gt(value, other));
        }
        if (hn::AllFalse(d, greatest)) return;
      }
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, greatest, reinterpret_cast<std::uint8_t*>(&bits));
      for (; bits != 0; bits &= bits - 1) {
        if (const Index found = x + std::countr_zero(bits); found >= done) pixels.push_back(first + found);
      }
      done = x + static_cast<Index>(hn::Lanes(d));
    });
  }
}

}  // namespace
}  // namespace biokern::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::ops {

HWY_EXPORT(determinant_rows);
HWY_EXPORT(find_maxima);

Image<float> blurred(Context& context, const Image<float>& image, double sigma) {
  const auto reach = static_cast<Index>(std::ceil(3 * sigma));
  const std::vector<float> weights = bell(sigma, reach);
  const Index width = image.shape().x;
  Image<float> result(context, image.shape());
  std::vector<float> line(width + 2 * reach);
  std::vector<const float*> rows(2 * reach + 1);
  std::vector<const float*> shifted(rows.size());
  std::iota(shifted.begin(), shifted.end(), line.data());
  for (Index y = 0; y < image.shape().y && width > 0; ++y) {
    for (Index i = 0; i <= 2 * reach; ++i) rows[i] = image.row(reflect(y + i - reach, image.shape().y));
    cpu::weigh_lines(&rows[reach], weights, width, &line[reach]);
    for (Index i = 1; i <= reach; ++i) {
      line[reach - i] = line[reach + reflect(-i, width)];
      line[reach + width - 1 + i] = line[reach + reflect(width - 1 + i, width)];
    }
    cpu::weigh_lines(&shifted[reach], weights, width, result.row(y));
  }
  return result;
}

Image<float> blob_response(Context& context, const Image<float>& image, double sigma) {
  Image<float> response(context, image.shape());
  std::ranges::fill(response, 0);
  HWY_DYNAMIC_DISPATCH(determinant_rows)(image, static_cast<float>(std::pow(sigma, 4)), response);
  return response;
}

std::vector<Index> maxima(std::span<const Image<float>, 3> levels) {
  std::vector<Index> pixels;
  HWY_DYNAMIC_DISPATCH(find_maxima)(levels, pixels);
  return pixels;
}

}  // namespace biokern::ops
#endif
