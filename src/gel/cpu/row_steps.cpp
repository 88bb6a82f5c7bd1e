#include "gel/cpu/row_steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gel/cpu/row_steps.cpp"
#include <hwy/foreach_target.h>
// Each instruction set includes these again.
#include "ops/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::gel::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ops::cpu::HWY_NAMESPACE::for_lanes;

Span span_lanes(std::span<const float> row) {
  const hn::ScalableTag<float> whole;
  auto low = hn::Set(whole, row[0]);
  auto high = low;
  auto poison = hn::Zero(whole);  // Turns NaN at a NaN or an infinity, which Min and Max may drop.
  for_lanes<float>(std::ssize(row), [&](auto d, Index x) HWY_ATTR {
    const auto values = hn::Lanes(d) == 1 ? hn::Set(whole, row[x]) : hn::LoadU(whole, &row[x]);
    low = hn::Min(low, values);
    high = hn::Max(high, values);
    poison += values * hn::Zero(whole);
  });
  const bool finite = hn::GetLane(hn::SumOfLanes(whole, poison)) == 0;
  return {hn::GetLane(hn::MinOfLanes(whole, low)), finite ? hn::GetLane(hn::MaxOfLanes(whole, high)) : INFINITY};
}

void quantise_lanes(std::span<const float> row, Quantiser quantiser, Level* levels) {
  for_lanes<float>(std::ssize(row), [=](auto d, Index x) HWY_ATTR {
    const hn::Rebind<Level, decltype(d)> narrow;
    const auto scaled =
        (hn::LoadU(d, &row[x]) - hn::Set(d, quantiser.origin)) * hn::Set(d, quantiser.gain) + hn::Set(d, 0.5F);
    hn::StoreU(hn::DemoteTo(narrow, hn::ConvertTo(hn::RebindToSigned<decltype(d)>(), scaled)), narrow, levels + x);
  });
}

void candidate_lanes(const Level* top_hat, const Level* greatest, Index first, Index count, Level threshold,
                     std::vector<Candidate>& candidates) {
  for_lanes<Level>(count, [&](auto d, Index x) HWY_ATTR {
    const auto heights = hn::LoadU(d, top_hat + first + x);
    if (hn::AllFalse(d, hn::And(heights == hn::LoadU(d, greatest + first + x), heights > hn::Set(d, threshold))))
      return;
    for (auto i = static_cast<std::uint32_t>(first + x); i < first + x + hn::Lanes(d); ++i) {
      if (top_hat[i] == greatest[i] && top_hat[i] > threshold) candidates.push_back({i, top_hat[i]});
    }
  });
}

void seed_lanes(const Image<ops::Claim>& claims, const std::uint32_t* markers, Index y, std::int32_t* labels) {
  const Index width = claims.shape().x;
  const Index height = claims.shape().y;
  const auto exactly = [&](Index x) { labels[x] = seed_label(claims.data(), markers, width, height, x, y); };
  if (y == 0 || y == height - 1) {
    for (Index x = 0; x < width; ++x) exactly(x);
    return;
  }
  // Away from the peaks, only the lines between cells matter.
  const ops::Claim* row = claims.row(y);
  for_lanes<ops::Claim>(width - 1, [&](auto d, Index x) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> as_labels;
    const auto own = hn::LoadU(d, row + x);
    const auto differences =
        hn::Or(hn::Xor(own, hn::LoadU(d, row + x + 1)), hn::Xor(own, hn::LoadU(d, row + x + width)));
    const auto inner = hn::AndNot(own == hn::Set(d, ops::kUnclaimed),
                                  hn::And(differences, hn::Set(d, ops::kClaimStep - 1)) == hn::Zero(d));
    static_assert(ops::kUnlabelled == -1);
    hn::StoreU(hn::BitCast(as_labels, hn::VecFromMask(d, inner)), as_labels, labels + x);
    if (hn::AllFalse(d, own < hn::Set(d, 3 * ops::kClaimStep))) return;
    for (std::size_t i = 0; i < hn::Lanes(d); ++i) exactly(x + i);
  });
  exactly(0);
  exactly(width - 1);
}

}  // namespace
}  // namespace biokern::gel::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::gel::cpu {

HWY_EXPORT(span_lanes);
HWY_EXPORT(quantise_lanes);
HWY_EXPORT(candidate_lanes);
HWY_EXPORT(seed_lanes);

Span span_of(std::span<const float> row) { return HWY_DYNAMIC_DISPATCH(span_lanes)(row); }

void quantise(std::span<const float> row, Quantiser quantiser, Level* levels) {
  HWY_DYNAMIC_DISPATCH(quantise_lanes)(row, quantiser, levels);
}

void find_candidates(const Level* top_hat, const Level* greatest, Index first, Index count, Level threshold,
                     std::vector<Candidate>& candidates) {
  HWY_DYNAMIC_DISPATCH(candidate_lanes)(top_hat, greatest, first, count, threshold, candidates);
}

void seed_row(const Image<ops::Claim>& claims, const std::uint32_t* markers, Index y, std::int32_t* labels) {
  HWY_DYNAMIC_DISPATCH(seed_lanes)(claims, markers, y, labels);
}

}  // namespace biokern::gel::cpu
#endif
