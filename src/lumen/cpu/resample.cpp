// From a frame to its polar image.
#include <cstring>

#include "lumen/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lumen/cpu/resample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::lumen::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<std::uint16_t>;
using Bytes = hn::Rebind<Byte, Words>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Words()));

HWY_INLINE void store_bytes(hn::Vec<Words> words, Byte* target) {
  hn::StoreU(hn::DemoteTo(Bytes(), hn::BitCast(hn::RebindToSigned<Words>(), words)), Bytes(), target);
}

void mark_overlay(const Byte* rgb, Index count, Overlay overlay, Byte* marked) {
  const hn::RebindToSigned<Words> d;
  const auto times = [&](auto value, std::int16_t factor) HWY_ATTR { return value * hn::Set(d, factor); };
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    std::array<hn::Vec<Bytes>, 3> channels;
    hn::LoadInterleaved3(Bytes(), rgb + 3 * i, channels[0], channels[1], channels[2]);
    const auto r = hn::PromoteTo(d, channels[0]);
    const auto g = hn::PromoteTo(d, channels[1]);
    const auto b = hn::PromoteTo(d, channels[2]);
    const auto luma =
        hn::ShiftRight<8>(hn::BitCast(Words(), times(r, 77) + times(g, 150) + times(b, 29) + hn::Set(d, 128)));
    auto grey = hn::Min(hn::BitCast(d, luma), hn::Set(d, kMarked - 1));
    if (overlay != Overlay::none) {
      const auto is_overlay = overlay == Overlay::on_sepia
                                  ? hn::Or(b > r + hn::Set(d, 8), times(g, 10) > times(r, 9) + hn::Set(d, 120))
                                  : hn::Max(r, hn::Max(g, b)) > hn::Min(r, hn::Min(g, b)) + hn::Set(d, 24);
      grey = hn::IfThenElse(is_overlay, hn::Set(d, kMarked), grey);
    }
    store_bytes(hn::BitCast(Words(), grey), marked + i);
  }
  for (; i < count; ++i) marked[i] = static_cast<Byte>(grey_of(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], overlay));
}

/// `fill_value`, with a row of its window in one vector.
HWY_INLINE int fill(const Byte* marked, int width, int height, int x, int y) {
  const hn::Full128<Byte> d;
  if (x < kFillReach || x - kFillReach + 16 > width || y < kFillReach || y + kFillReach >= height) {
    return fill_value(marked, width, height, x, y);
  }
  const hn::Repartition<std::uint64_t, decltype(d)> wide;
  auto sums = hn::Zero(wide);
  auto counts = hn::Zero(d);
  for (int row = y - kFillReach; row <= y + kFillReach; ++row) {
    const auto values = hn::LoadU(d, marked + Index{row} * width + x - kFillReach);
    const auto clean = hn::AndNot(values == hn::Set(d, kMarked), hn::FirstN(d, 2 * kFillReach + 1));
    sums += hn::SumsOf8(hn::IfThenElseZero(clean, values));
    counts -= hn::VecFromMask(d, clean);
  }
  const auto count = static_cast<int>(hn::GetLane(hn::SumOfLanes(wide, hn::SumsOf8(counts))));
  return count > 0 ? static_cast<int>(hn::GetLane(hn::SumOfLanes(wide, sums))) / count : 0;
}

void convert(const Byte* rgb, Shape frame, Overlay overlay, Byte* marked, Byte* grey) {
  const auto width = static_cast<int>(frame.x);
  const auto height = static_cast<int>(frame.y);
  const auto count = static_cast<std::size_t>(frame.x * frame.y);
  mark_overlay(rgb, frame.x * frame.y, overlay, grey);
  if (overlay == Overlay::none) return;
  std::memcpy(marked, grey, count);
  const Byte* end = marked + count;
  for (const Byte* p = marked; (p = static_cast<const Byte*>(std::memchr(p, kMarked, end - p))); ++p) {
    const auto y = static_cast<int>((p - marked) / width);
    const auto x = static_cast<int>((p - marked) % width);
    // What the marked pixels to the left and above have filled is done.
    const int left = x == 0 ? 0 : p[-1] == kMarked ? x + 1 : x - 1;
    const int top = y == 0 ? 0 : p[-width] == kMarked ? y + 1 : y - 1;
    for (int row = top; row <= std::min(y + 1, height - 1); ++row) {
      for (int column = left; column <= std::min(x + 1, width - 1); ++column) {
        grey[row * width + column] = static_cast<Byte>(fill(marked, width, height, column, row));
      }
    }
  }
}

void resample(const PolarMap& map, const Byte* grey, ImageView<Byte> polar) {
  const Words d;
  // Plain loads of pixel pairs beat gather instructions; a run is fetched whole so that its stores have landed.
  constexpr int kRun = 512;
  alignas(64) std::array<std::uint16_t, kRun> upper{};
  alignas(64) std::array<std::uint16_t, kRun> lower{};
  const Byte* below = grey + map.width;
  const auto mix = [&](auto a, auto b, auto weight) HWY_ATTR { return hn::ShiftLeft<4>(a) + (b - a) * weight; };
  for (int ray = 0; ray < map.rays; ++ray) {
    for (int first = 0; first < map.radii; first += kRun) {
      const Index start = Index{ray} * map.stride + first;
      const int count = std::min(kRun, map.radii - first);
      const std::int32_t* offsets = map.offsets + start;
      for (int k = 0; k < count; k += 4) {
        std::uint64_t uppers = 0;
        std::uint64_t lowers = 0;
        BIOKERN_UNROLL
        for (int n = 0; n < 4; ++n) {
          std::uint16_t pair = 0;
          std::memcpy(&pair, grey + offsets[k + n], 2);
          uppers |= std::uint64_t{pair} << (16 * n);
          std::memcpy(&pair, below + offsets[k + n], 2);
          lowers |= std::uint64_t{pair} << (16 * n);
        }
        std::memcpy(&upper[k], &uppers, 8);
        std::memcpy(&lower[k], &lowers, 8);
      }
      for (int k = 0; k < count; k += kLanes) {
        const auto across = hn::PromoteTo(d, hn::LoadU(Bytes(), map.across + start + k));
        const auto along_row = [&](const std::uint16_t* pairs) HWY_ATTR {
          const auto pair = hn::Load(d, pairs);
          return mix(pair & hn::Set(d, 255), hn::ShiftRight<8>(pair), across);
        };
        const auto sum =
            mix(along_row(&upper[k]), along_row(&lower[k]), hn::PromoteTo(d, hn::LoadU(Bytes(), map.down + start + k)));
        const auto inside = hn::FirstN(d, static_cast<std::size_t>(std::min(count - k, kLanes)));
        store_bytes(hn::IfThenElseZero(inside, hn::ShiftRight<8>(sum + hn::Set(d, 128))), polar.row(ray) + first + k);
      }
    }
  }
}

}  // namespace
}  // namespace biokern::lumen::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::lumen::cpu {

HWY_EXPORT(convert);
HWY_EXPORT(resample);

void to_grey(const Byte* rgb, Shape frame, Overlay overlay, Byte* marked, Byte* grey) {
  HWY_DYNAMIC_DISPATCH(convert)(rgb, frame, overlay, marked, grey);
}

void to_polar(const PolarMap& map, const Byte* grey, ImageView<Byte> polar) {
  HWY_DYNAMIC_DISPATCH(resample)(map, grey, polar);
}

}  // namespace biokern::lumen::cpu
#endif
