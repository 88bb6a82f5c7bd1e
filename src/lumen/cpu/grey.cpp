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

using Bytes = hn::ScalableTag<Byte>;
using Words = hn::Repartition<std::uint16_t, Bytes>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Bytes()));

/// `grey_of` for a vector of pixels. Even and odd ones take their turns in 16 bits.
HWY_INLINE hn::Vec<Bytes> grey_vector(const Byte* rgb, Overlay overlay) {
  const Bytes d;
  const Words w;
  std::array<hn::Vec<Bytes>, 3> channels;
  hn::LoadInterleaved3(d, rgb, channels[0], channels[1], channels[2]);
  const auto [r, g, b] = channels;
  const auto low = hn::Set(w, 255);
  const auto times = [&](hn::Vec<Bytes> values, std::uint16_t factor, bool is_odd) HWY_ATTR {
    return (is_odd ? hn::ShiftRight<8>(hn::BitCast(w, values)) : hn::BitCast(w, values) & low) * hn::Set(w, factor);
  };
  const auto high_bytes = [&](auto formula) HWY_ATTR {
    return hn::BitCast(d, hn::ShiftRight<8>(formula(false)) | hn::AndNot(low, formula(true)));
  };
  const auto luma = [&](bool is_odd) HWY_ATTR {
    return times(r, 77, is_odd) + times(g, 150, is_odd) + times(b, 29, is_odd) + hn::Set(w, 128);
  };
  const auto grey = hn::Min(high_bytes(luma), hn::Set(d, kMarked - 1));
  if (overlay == Overlay::none) return grey;
  // Not 0 in an overlay.
  auto excess = hn::SaturatedSub(hn::Max(r, hn::Max(g, b)) - hn::Min(r, hn::Min(g, b)), hn::Set(d, 24));
  if (overlay == Overlay::on_sepia) {
    const auto green = [&](bool is_odd) HWY_ATTR {
      return hn::SaturatedSub(times(g, 10, is_odd) + hn::Set(w, 255 - 120), times(r, 9, is_odd));
    };
    excess = hn::SaturatedSub(hn::SaturatedSub(b, r), hn::Set(d, 8)) | high_bytes(green);
  }
  return hn::IfThenElse(excess == hn::Zero(d), grey, hn::Set(d, kMarked));
}

/// Returns whether any pixel is marked. `ahead` bytes on lies what a later call reads.
HWY_INLINE bool mark_overlay(const Byte* rgb, Index count, Overlay overlay, Index ahead, Byte* marked) {
  const Bytes d;
  if (count < kLanes) {
    for (Index i = 0; i < count; ++i)
      marked[i] = static_cast<Byte>(grey_of(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], overlay));
    return true;
  }
  auto most = hn::Zero(d);
  for (Index next = 0; next < count; next += kLanes) {
    const Index i = std::min(next, count - kLanes);
    for (int line = 0; line < 3 * kLanes; line += 64) __builtin_prefetch(rgb + 3 * i + ahead + line);
    const auto grey = grey_vector(rgb + 3 * i, overlay);
    hn::StoreU(grey, d, marked + i);
    most = hn::Max(most, grey);
  }
  return !hn::AllFalse(d, most == hn::Set(d, kMarked));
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

void convert(const Byte* rgb, std::span<const Range> columns, Overlay overlay, ImageView<Byte> grey) {
  const auto width = static_cast<int>(grey.shape.x);
  const auto height = static_cast<int>(grey.shape.y);
  std::vector<int> marked_rows;
  for (int y = 0; y < height; ++y) {
    const Index first = Index{y} * width + columns[y].begin;
    const Index ahead = y + 3 < height ? Index{6} * width : 0;
    if (columns[y].size() > 0 && mark_overlay(rgb + 3 * first, columns[y].size(), overlay, ahead, grey.data + first))
      marked_rows.push_back(y);
  }
  std::vector<std::pair<Byte*, Byte>> fills;
  for (const int y : marked_rows) {
    const Byte* end = grey.row(y) + columns[y].end;
    for (const Byte* p = grey.row(y) + columns[y].begin;
         (p = static_cast<const Byte*>(std::memchr(p, kMarked, end - p))); ++p) {
      const auto x = static_cast<int>(p - grey.row(y));
      // What the marked pixels to the left and above have filled is done.
      const int left = x == 0 ? 0 : p[-1] == kMarked ? x + 1 : x - 1;
      const int top = y == 0 ? 0 : p[-width] == kMarked ? y + 1 : y - 1;
      for (int row = top; row <= std::min(y + 1, height - 1); ++row) {
        for (int column = left; column <= std::min(x + 1, width - 1); ++column) {
          fills.emplace_back(&grey(column, row), fill(grey.data, width, height, column, row));
        }
      }
    }
  }
  for (const auto& [pixel, value] : fills) *pixel = value;
}

}  // namespace
}  // namespace biokern::lumen::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::lumen::cpu {

HWY_EXPORT(convert);

void to_grey(const Byte* rgb, std::span<const Range> columns, Overlay overlay, ImageView<Byte> grey) {
  HWY_DYNAMIC_DISPATCH(convert)(rgb, columns, overlay, grey);
}

}  // namespace biokern::lumen::cpu
#endif
