// From a polar image to its costs. Lanes hold neighbouring radii.
#include <utility>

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

/// The binomial of the last five vectors that it was given, as four sums of neighbours.
struct Cascade {
  HWY_INLINE hn::Vec<Words> push(hn::Vec<Words> value) {
    BIOKERN_UNROLL
    for (auto& stage : stages) value += std::exchange(stage, value);
    return value;
  }

  std::array<hn::Vec<Words>, 4> stages{};
};

/// Goes round the rays with a strip of radii in registers. A word holds an even radius and the odd one after it.
void blur_rays(const Rules& rules, ImageView<const Byte> polar, ImageView<Byte> blurred) {
  const Words d;
  const hn::ScalableTag<Byte> bytes;
  const auto low = hn::Set(d, 255);
  for (int r = rules.blank; r < rules.radii; r += 2 * kLanes) {
    const auto inside = hn::FirstN(bytes, static_cast<std::size_t>(std::min(rules.radii - r, 2 * kLanes)));
    std::array<Cascade, 2> cascades;
    for (int ray = -2; ray < kRays + 2; ++ray) {
      const Byte* row = polar.row(wrap(ray)) + r;
      const auto at = [&](int k) HWY_ATTR {
        const auto pairs = hn::BitCast(d, hn::LoadU(bytes, row + (k & ~1)));
        return (k & 1) != 0 ? hn::ShiftRight<8>(pairs) : pairs & low;
      };
      const auto total = [&](int k) HWY_ATTR {
        return cascades[k].push(at(k - 2) + at(k + 2) + hn::ShiftLeft<2>(at(k - 1) + at(k + 1)) +
                                at(k) * hn::Set(d, 6)) +
               hn::Set(d, 128);
      };
      const auto both = hn::BitCast(bytes, hn::ShiftRight<8>(total(0)) | hn::AndNot(low, total(1)));
      if (ray >= 2) hn::StoreU(hn::IfThenElseZero(inside, both), bytes, blurred.row(ray - 2) + r);
    }
  }
}

/// As `Levels::of`. Counting for each bit of a percentile is quicker than a histogram.
Levels find_levels(const Rules& rules, ImageView<const Byte> blurred, Byte* samples) {
  static_assert(kLevelStep == sizeof(std::uint32_t));
  const hn::ScalableTag<Byte> d;
  const hn::ScalableTag<std::uint32_t> fours;
  const int each = std::max(divide_up(rules.radii - rules.blank, kLevelStep), 0);
  int total = 0;
  for (int ray = 0; ray < kRays; ray += kLevelStep, total += each) {
    for (int i = 0; i < each; i += kLanes / 2) {
      const auto four = hn::BitCast(fours, hn::LoadU(d, &blurred(rules.blank + i * kLevelStep, ray)));
      hn::StoreU(hn::U8FromU32(four & hn::Set(fours, 255)), hn::Rebind<Byte, decltype(fours)>(), samples + total + i);
    }
  }
  hn::StoreU(hn::Set(d, 255), d, samples + total);
  const auto percentile = [&](int percent) HWY_ATTR {
    int value = 0;
    for (int bit = 128; bit > 0; bit /= 2) {
      const auto limit = hn::Set(d, static_cast<Byte>(value + bit));
      int below = 0;
      for (int i = 0; i < total; i += 2 * kLanes) below += hn::CountTrue(d, hn::Lt(hn::Load(d, samples + i), limit));
      if (below * 100 <= total * percent) value += bit;
    }
    return value;
  };
  const int low = percentile(10);
  return {low, std::max(percentile(99) - low, 1)};
}

/// The extreme of the 15 values from each of `count` elements on. Shifts within blocks of 16 bytes cost less than loads
/// that straddle cache lines.
template <bool kIsMax>
HWY_INLINE void extreme(const Byte* from, int count, Byte* to) {
  static_assert(2 * kOpeningReach + 1 == 1 + 1 + 2 + 4 + 7);
  const hn::ScalableTag<Byte> d;
  const auto either = [](auto a, auto b) HWY_ATTR { return kIsMax ? hn::Max(a, b) : hn::Min(a, b); };
  for (int i = 0; i < count; i += 2 * kLanes) {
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
    hn::StoreU(block, d, to + i);
  }
}

// In the next two kernels a step reads the row that the step before it wrote for the previous ray: unaligned loads of
// values that were only just stored would stall.

void open_rays(const Rules& rules, ImageView<const Byte> blurred, ImageView<Byte> eroded, ImageView<Byte> opened) {
  const int count = rules.radii - rules.blank;
  for (int ray = 0; ray <= kRays; ++ray) {
    if (ray < kRays) extreme<false>(blurred.row(ray) + rules.blank, count, eroded.row(ray % 2));
    if (ray > 0) extreme<true>(eroded.row(1 - ray % 2) - 2 * kOpeningReach, count, opened.row(ray - 1) + rules.blank);
  }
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
  // Rows 0 and 1 hold levels, and 2 and 3 their sums over half a window.
  for (int ray = 0; ray < kRays + 2; ++ray) {
    auto brightest = hn::Zero(d);
    const Byte* source = opened.row(std::min(ray, kRays - 1));
    Word* fresh = sums.row(ray % 2);
    for (int r = first; r < radii; r += kLanes) {
      auto level = hn::ShiftRight<8>(hn::Min(hn::SaturatedSub(load_words(source + r), low), range) * gain);
      if constexpr (!kIsPaper) level = hn::ShiftRight<8>(level * level);
      hn::Store(level, d, fresh + r);
      brightest = hn::Max(brightest, level);
    }
    if (!kIsPaper && ray < kRays) brightness[ray] = hn::GetLane(hn::MaxOfLanes(d, brightest));

    const Word* ready = sums.row(1 - ray % 2);
    Word* halves = sums.row(2 + ray % 2);
    for (int r = first; r < radii; r += kLanes) {
      auto sum = hn::Load(d, ready + r);
      BIOKERN_UNROLL
      for (int k = 1; k < kWindow / 2; ++k) sum += hn::LoadU(d, ready + r + k);
      hn::Store(sum, d, halves + r);
    }
    if (ray < 2) continue;

    const Word* half = sums.row(3 - ray % 2);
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
HWY_EXPORT(find_levels);
HWY_EXPORT(open_rays);
HWY_EXPORT(ray_costs);

void blur(const Rules& rules, ImageView<const Byte> polar, ImageView<Byte> blurred) {
  HWY_DYNAMIC_DISPATCH(blur_rays)(rules, polar, blurred);
}

Levels levels_of(const Rules& rules, ImageView<const Byte> blurred, Byte* samples) {
  return HWY_DYNAMIC_DISPATCH(find_levels)(rules, blurred, samples);
}

void open(const Rules& rules, ImageView<const Byte> blurred, ImageView<Byte> eroded, ImageView<Byte> opened) {
  HWY_DYNAMIC_DISPATCH(open_rays)(rules, blurred, eroded, opened);
}

void edge_costs(const Rules& rules, Levels levels, ImageView<const Byte> opened, ImageView<std::uint16_t> sums,
                ImageView<Cost> costs, int* brightness) {
  HWY_DYNAMIC_DISPATCH(ray_costs)(rules, levels, opened, sums, costs, brightness);
}

}  // namespace biokern::lumen::cpu
#endif
