#include "tumor/cpu/rows.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tumor/cpu/rows.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::tumor::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using ops::cpu::HWY_NAMESPACE::for_lanes_overlapping;

template <class D, class Narrow>
HWY_INLINE auto widen(D d, const Narrow* values) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Narrow, D>(), values));
}

template <class D>
HWY_INLINE auto contrast(D d, const Level* a, const Level* b, Window window) {
  const auto low = hn::Set(d, window.low);
  const auto high = hn::Set(d, window.high);
  return hn::Abs(hn::Clamp(widen(d, a), low, high) - hn::Clamp(widen(d, b), low, high));
}

void range_row(const float* row, Index width, float& low, float& high) {
  const hn::ScalableTag<float> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  auto least = hn::Set(d, low);
  auto most = hn::Set(d, high);
  for (Index x = 0; x < width; x += width < lanes ? 1 : lanes) {
    const auto values = width < lanes ? hn::Set(d, row[x]) : hn::LoadU(d, row + std::min(x, width - lanes));
    least = hn::Min(least, values);
    most = hn::Max(most, values);
  }
  low = hn::GetLane(hn::MinOfLanes(d, least));
  high = hn::GetLane(hn::MaxOfLanes(d, most));
}

void levels_row(const float* row, Index width, float low, float scale, Level* out) {
  for_lanes_overlapping<std::int32_t>(width, [&](auto d, Index x) HWY_ATTR {
    const hn::Rebind<float, decltype(d)> f;
    const hn::Rebind<Level, decltype(d)> narrow;
    const auto level = hn::ConvertTo(d, (hn::LoadU(f, row + x) - hn::Set(f, low)) * hn::Set(f, scale));
    hn::StoreU(hn::DemoteTo(narrow, hn::Min(level, hn::Set(d, kLevels - 1))), narrow, out + x);
  });
}

void bins_row(const Level* levels, const Hint* hints, Index width, std::int32_t* out) {
  for_lanes_overlapping<std::int32_t>(width, [&](auto d, Index x) HWY_ATTR {
    const auto hint = widen(d, hints + x);
    auto start = hn::Zero(d);
    const auto choose = [&](auto mask, Sample sample) HWY_ATTR {
      start = hn::IfThenElse(mask, hn::Set(d, static_cast<int>(sample) * kLevels), start);
    };
    choose(hint == hn::Set(d, kBackground), Sample::background);
    choose(hint == hn::Set(d, kPadding), Sample::padding);
    choose(hint == hn::Set(d, kObject), Sample::stroke);
    hn::StoreU(start + widen(d, levels + x), d, out + x);
  });
}

std::uint64_t roughness_row(const Level* a, const Level* b, Index width, Window window) {
  const hn::ScalableTag<std::int32_t> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  std::uint64_t total = 0;
  Index x = 0;
  while (x + lanes <= width) {
    // 128 squares, each below 2^24, fit 31 bits.
    auto sum = hn::Zero(d);
    for (const Index end = std::min(width, x + 128); x + lanes <= end; x += lanes) {
      const auto step = contrast(d, a + x, b + x, window);
      sum += step * step;
    }
    total += hn::GetLane(hn::SumOfLanes(d, sum));
  }
  for (; x < width; ++x) total += window.contrast(a[x], b[x]) * window.contrast(a[x], b[x]);
  return total;
}

void edges_row(const Level* a, const Level* b, Index width, Window window, const Capacity* table, Capacity* out) {
  for_lanes_overlapping<std::int32_t>(width, [&](auto d, Index x) HWY_ATTR {
    hn::StoreU(hn::GatherIndex(d, table, contrast(d, a + x, b + x, window)), d, out + x);
  });
}

void terminals_row(const Level* levels, const Hint* hints, const std::int32_t* line, const RegionTerm& term,
                   Index width, Capacity* out) {
  for_lanes_overlapping<std::int32_t>(width, [&](auto d, Index x) HWY_ATTR {
    const auto hint = widen(d, hints + x);
    auto value = term.by_level != nullptr ? hn::GatherIndex(d, term.by_level, widen(d, levels + x)) : hn::Zero(d);
    if (term.odds.cells != nullptr) {
      const auto place = hn::LoadU(d, term.odds.x + x);
      const auto before = hn::GatherIndex(d, line, hn::ShiftRight<kPlaceBits>(place));
      const auto rise = hn::GatherIndex(d, line + 1, hn::ShiftRight<kPlaceBits>(place)) - before;
      const auto odds = before + hn::ShiftRight<kPlaceBits>(rise * hn::And(place, hn::Set(d, kPlaceUnit - 1)) +
                                                            hn::Set(d, kPlaceUnit / 2));
      const auto bounded = hn::Clamp(odds, hn::Set(d, -kSureOdds), hn::Set(d, kSureOdds));
      value += hn::ShiftRight<4>((bounded + hn::Set(d, kOddsPerPull) * hint) * hn::Set(d, term.gain));
    }
    value = hn::IfThenElse(hint == hn::Set(d, kObject), hn::Set(d, term.fixed), value);
    hn::StoreU(hn::IfThenElse(hint > hn::Set(d, kBackground), value, hn::Set(d, -term.fixed)), d, out + x);
  });
}

RowKernels kernels() { return {range_row, levels_row, bins_row, roughness_row, edges_row, terminals_row}; }

}  // namespace biokern::tumor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::tumor {

HWY_EXPORT(kernels);

RowKernels row_kernels() { return HWY_DYNAMIC_DISPATCH(kernels)(); }

}  // namespace biokern::tumor
#endif
