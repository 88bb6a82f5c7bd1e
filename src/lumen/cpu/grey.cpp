// From a colour frame to a grey one without overlays.
#include <cstring>

#include "lumen/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lumen/cpu/grey.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::lumen::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<std::uint16_t>;
using Bytes = hn::Rebind<Byte, Words>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Words()));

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
    hn::StoreU(hn::DemoteTo(Bytes(), grey), Bytes(), marked + i);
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

}  // namespace
}  // namespace biokern::lumen::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::lumen::cpu {

HWY_EXPORT(convert);

void to_grey(const Byte* rgb, Shape frame, Overlay overlay, Byte* marked, Byte* grey) {
  HWY_DYNAMIC_DISPATCH(convert)(rgb, frame, overlay, marked, grey);
}

}  // namespace biokern::lumen::cpu
#endif
