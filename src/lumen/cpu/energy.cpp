// From a polar image to its costs. Lanes hold neighbouring radii.
#include "lumen/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lumen/cpu/energy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::lumen::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Word = std::uint16_t;
using Words = hn::ScalableTag<Word>;
using Signed = hn::RebindToSigned<Words>;
using Bytes = hn::Rebind<Byte, Words>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Words()));

HWY_INLINE hn::Vec<Words> load_words(const Byte* bytes) { return hn::PromoteTo(Words(), hn::LoadU(Bytes(), bytes)); }

template <class At>
HWY_INLINE hn::Vec<Words> weigh(At at) {
  return at(-2) + at(2) + hn::ShiftLeft<2>(at(-1) + at(1)) + at(0) * hn::Set(Words(), 6);
}

// In both kernels a step reads the row that the step before it wrote for the previous ray: unaligned loads of values
// that were only just stored would stall.

void blur_rays(const Rules& rules, ImageView<const Byte> polar, ImageView<Word> sums, ImageView<Byte> blurred) {
  const Words d;
  const int blank = rules.blank;
  const int first = (blank - 2) / kLanes * kLanes;
  const int radii = rules.radii;
  for (int ray = 0; ray <= kRays; ++ray) {
    std::array<const Byte*, 5> rows{};
    for (int k = 0; k < 5; ++k) rows[k] = polar.row((ray + k - 2 + kRays) % kRays);
    Word* fresh = sums.row(ray % 2);
    for (int r = first; r < radii; r += kLanes) {
      hn::Store(weigh([&](int k) HWY_ATTR { return load_words(rows[k + 2] + r); }), d, fresh + r);
    }
    if (ray == 0) continue;
    const Word* ready = sums.row(1 - ray % 2);
    Byte* target = blurred.row(ray - 1);
    for (int r = first; r < radii; r += kLanes) {
      const auto total = weigh([&](int k) HWY_ATTR { return hn::LoadU(d, ready + r + k); }) + hn::Set(d, 128);
      hn::StoreU(hn::DemoteTo(Bytes(), hn::BitCast(Signed(), hn::ShiftRight<8>(total))), Bytes(), target + r);
    }
    for (Byte* outside : {target + blank - kLanes, target + blank - kLanes - 2, target + radii}) {
      hn::StoreU(hn::Zero(Bytes()), Bytes(), outside);
    }
  }
}

/// The extreme of the 15 values from `offset` after each element of the image and of the gaps between its rows.
/// Shifts within blocks of 16 bytes cost less than loads that straddle cache lines.
template <bool kIsMax>
HWY_INLINE void extreme(ImageView<const Byte> source, int offset, ImageView<Byte> target) {
  static_assert(2 * kOpeningReach + 1 == 1 + 1 + 2 + 4 + 7);
  const hn::ScalableTag<Byte> d;
  const Byte* from = source.data + offset;
  Byte* to = target.data;
  const Index count = source.row_stride * source.shape.y - kRowMultiple / 2;
  const auto either = [](auto a, auto b) HWY_ATTR { return kIsMax ? hn::Max(a, b) : hn::Min(a, b); };
  for (Index i = 0; i < count; i += static_cast<Index>(hn::Lanes(d))) {
    auto block = hn::LoadU(d, from + i);
    auto next = hn::LoadU(d, from + i + 16);
    const auto widen = [&]<int kShift>(std::integral_constant<int, kShift>) HWY_ATTR {
      block = either(block, hn::CombineShiftRightBytes<kShift>(d, next, block));
      next = either(next, hn::ShiftRightBytes<kShift>(d, next));
    };
    widen(std::integral_constant<int, 1>());
    widen(std::integral_constant<int, 2>());
    widen(std::integral_constant<int, 4>());
    widen(std::integral_constant<int, 7>());
    hn::Store(block, d, to + i);
  }
}

/// An opening never exceeds its input, so the gaps end as zeros.
void open_rays(ImageView<const Byte> blurred, ImageView<Byte> scratch, ImageView<Byte> opened) {
  extreme<false>(blurred, 0, scratch);
  extreme<true>(scratch, -2 * kOpeningReach, opened);
}

template <bool kIsPaper>
HWY_INLINE void costs_of(const Rules& rules, Levels levels, ImageView<const Byte> opened, ImageView<Word> sums,
                         ImageView<Cost> costs, int* brightness) {
  constexpr int kWindow = kIsPaper ? 10 : 6;
  const Words d;
  const auto low = hn::Set(d, static_cast<Word>(levels.low));
  const auto range = hn::Set(d, static_cast<Word>(levels.range));
  const auto gain = hn::Set(d, static_cast<Word>(levels.gain()));
  const int radii = rules.radii;
  const int first = std::max(rules.sheath - kWindow, 0) / kLanes * kLanes;
  // Rows 2 and 3 hold levels, and 4 and 5 their sums over half a window.
  for (int ray = 0; ray < kRays + 2; ++ray) {
    auto brightest = hn::Zero(d);
    const Byte* source = opened.row(std::min(ray, kRays - 1));
    Word* fresh = sums.row(2 + ray % 2);
    for (int r = first; r < radii; r += kLanes) {
      auto level = hn::ShiftRight<8>(hn::Min(hn::SaturatedSub(load_words(source + r), low), range) * gain);
      if constexpr (!kIsPaper) level = hn::ShiftRight<8>(level * level);
      hn::Store(level, d, fresh + r);
      brightest = hn::Max(brightest, level);
    }
    if (!kIsPaper && ray < kRays) brightness[ray] = hn::GetLane(hn::MaxOfLanes(d, brightest));

    const Word* ready = sums.row(3 - ray % 2);
    Word* halves = sums.row(4 + ray % 2);
    for (int r = first; r < radii; r += kLanes) {
      auto sum = hn::Load(d, ready + r);
      BIOKERN_UNROLL
      for (int k = 1; k < kWindow / 2; ++k) sum += hn::LoadU(d, ready + r + k);
      hn::Store(sum, d, halves + r);
    }
    if (ray < 2) continue;

    const Word* half = sums.row(5 - ray % 2);
    Cost* target = costs.row(ray - 2);
    brightest = hn::Zero(d);
    for (int r = first; r < radii; r += kLanes) {
      const auto inside = hn::LoadU(d, half + r - kWindow) + hn::LoadU(d, half + r - kWindow / 2);
      auto outside = hn::Load(d, half + r) + hn::LoadU(d, half + r + kWindow / 2);
      hn::Store(hn::BitCast(Signed(), hn::ShiftRight<2>(inside + hn::Set(d, kWindow * 255) - outside)), Signed(),
                target + r);
      if constexpr (kIsPaper) {
        for (int k = kWindow; k < kBrightStretch; k += kWindow / 2) outside += hn::LoadU(d, half + r + k);
        brightest = hn::Max(brightest, outside);
      }
    }
    if (kIsPaper) brightness[ray - 2] = hn::GetLane(hn::MaxOfLanes(d, brightest));
  }
}

void ray_costs(const Rules& rules, Levels levels, ImageView<const Byte> opened, ImageView<Word> sums,
               ImageView<Cost> costs, int* brightness) {
  if (rules.is_paper) {
    costs_of<true>(rules, levels, opened, sums, costs, brightness);
  } else {
    costs_of<false>(rules, levels, opened, sums, costs, brightness);
  }
}

}  // namespace
}  // namespace biokern::lumen::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::lumen::cpu {

HWY_EXPORT(blur_rays);
HWY_EXPORT(open_rays);
HWY_EXPORT(ray_costs);

void blur(const Rules& rules, ImageView<const Byte> polar, ImageView<std::uint16_t> sums, ImageView<Byte> blurred) {
  HWY_DYNAMIC_DISPATCH(blur_rays)(rules, polar, sums, blurred);
}

void open(ImageView<const Byte> blurred, ImageView<Byte> scratch, ImageView<Byte> opened) {
  HWY_DYNAMIC_DISPATCH(open_rays)(blurred, scratch, opened);
}

void edge_costs(const Rules& rules, Levels levels, ImageView<const Byte> opened, ImageView<std::uint16_t> sums,
                ImageView<Cost> costs, int* brightness) {
  HWY_DYNAMIC_DISPATCH(ray_costs)(rules, levels, opened, sums, costs, brightness);
}

}  // namespace biokern::lumen::cpu
#endif
