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

/// A few rays over a band of radii. Its three passes are apart so that each finds the stores of the one before landed.
class Patch {
 public:
  static constexpr int kRayCount = 8;
  static constexpr int kBand = 64;

  HWY_INLINE void locate(const PolarMap& map, const Line* lines, int rays, int band, int length) {
    const hn::ScalableTag<std::int32_t> d;
    const hn::Rebind<std::uint16_t, decltype(d)> narrow;
    const auto lanes = static_cast<int>(hn::Lanes(d));
    const auto right = hn::Set(d, PolarMap::limit(map.width));
    const auto bottom = hn::Set(d, PolarMap::limit(map.height));
    const auto width = hn::Set(d, map.width);
    const auto weight = [&](auto position) HWY_ATTR {
      return hn::ShiftRight<kPositionBits - kWeightBits>(position) & hn::Set(d, kWeightUnit - 1);
    };
    count_ = 0;
    for (const Line line : std::span(lines, rays)) {
      for (int r = band; r < band + length; r += lanes, count_ += lanes) {
        const auto radius = hn::Iota(d, 0) + hn::Set(d, r);
        const auto x = hn::Min(hn::Max(radius * hn::Set(d, line.dx) + hn::Set(d, line.x), hn::Zero(d)), right);
        const auto y = hn::Min(hn::Max(radius * hn::Set(d, line.dy) + hn::Set(d, line.y), hn::Zero(d)), bottom);
        hn::Store(hn::ShiftRight<kPositionBits>(y) * width + hn::ShiftRight<kPositionBits>(x), d, &offsets_[count_]);
        hn::Store(hn::DemoteTo(narrow, weight(x) | hn::ShiftLeft<8>(weight(y))), narrow, &weights_[count_]);
      }
    }
  }

  /// Plain loads of pixel pairs are several times as fast as gather instructions.
  HWY_INLINE void fetch(const Byte* grey, const Byte* below) {
    const Index count = count_;
    for (Index i = 0; i < count; i += 8) {
      BIOKERN_UNROLL
      for (Index k = 0; k < 8; ++k) {
        const Index offset = offsets_[i + k];
        std::memcpy(&upper_[i + k], grey + offset, 2);
        std::memcpy(&lower_[i + k], below + offset, 2);
      }
    }
  }

  HWY_INLINE void interpolate(Byte* target, Index stride, int length) const {
    const Words d;
    const auto low = [&](auto pair) HWY_ATTR { return pair & hn::Set(d, 255); };
    const auto mix = [&](auto a, auto b, auto share)
                         HWY_ATTR { return hn::ShiftLeft<kWeightBits>(a) + (b - a) * share; };
    for (int i = 0; i < count_; target += stride) {
      for (int r = 0; r < length; r += kLanes, i += kLanes) {
        const auto weights = hn::Load(d, &weights_[i]);
        const auto along = [&](auto pair) HWY_ATTR { return mix(low(pair), hn::ShiftRight<8>(pair), low(weights)); };
        const auto sum =
            mix(along(hn::Load(d, &upper_[i])), along(hn::Load(d, &lower_[i])), hn::ShiftRight<8>(weights));
        store_bytes(hn::ShiftRight<8>(sum + hn::Set(d, 128)), target + r);
      }
    }
  }

 private:
  static constexpr int kSize = kRayCount * kBand;
  alignas(64) std::array<std::int32_t, kSize> offsets_{};
  alignas(64) std::array<std::uint16_t, kSize> weights_{};
  alignas(64) std::array<std::uint16_t, kSize> upper_{};
  alignas(64) std::array<std::uint16_t, kSize> lower_{};
  int count_ = 0;
};

void resample(const PolarMap& map, const Byte* grey, int first, ImageView<Byte> polar) {
  // Rays jump from row to row, which no prefetcher follows; a pass in order brings the frame in at full speed.
  for (Index i = 0; i < Index{map.width} * map.height; i += 64) {
    [[maybe_unused]] const Byte touched = static_cast<const volatile Byte*>(grey)[i];
  }
  Patch patch;
  for (int band = first; band < map.radii; band += Patch::kBand) {
    const int length = round_up(std::min(map.radii - band, int{Patch::kBand}), kLanes);
    for (int ray = 0; ray < map.rays; ray += Patch::kRayCount) {
      patch.locate(map, map.lines + ray, std::min(map.rays - ray, int{Patch::kRayCount}), band, length);
      patch.fetch(grey, grey + map.width);
      patch.interpolate(polar.row(ray) + band, polar.row_stride, length);
    }
  }
  for (int ray = 0; ray < map.rays; ++ray) std::fill_n(polar.row(ray) + map.radii, kLanes, Byte{0});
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

void to_polar(const PolarMap& map, const Byte* grey, int first, ImageView<Byte> polar) {
  HWY_DYNAMIC_DISPATCH(resample)(map, grey, first, polar);
}

}  // namespace biokern::lumen::cpu
#endif
