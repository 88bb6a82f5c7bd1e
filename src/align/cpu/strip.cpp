#include "align/cpu/strip.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "align/cpu/strip.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

#include "align/cpu/cell-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::align::cpu::HWY_NAMESPACE {

/// Moves every lane down by one, and `*incoming` into the highest. Highway 1.0 shifts only within 128-bit blocks.
template <class T>
HWY_INLINE Vector<T> forward(Vector<T> lanes, const T* incoming) {
  const hn::ScalableTag<T> d;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const Vector<T> next{_mm512_maskz_alignr_epi64(0xFF, hn::LoadU(d, incoming).raw, lanes.raw, 2)};
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  const auto next = hn::ConcatLowerUpper(d, hn::LoadU(d, incoming), lanes);
#else
  static_assert(sizeof(lanes) == 16);
  const auto next = hn::LoadU(d, incoming);
#endif
  return hn::CombineShiftRightBytes<sizeof(T)>(d, next, lanes);
}

template <class T>
HWY_INLINE Vector<T> load_codes(const Code* codes) {
  const hn::ScalableTag<T> d;
  const hn::Rebind<Code, decltype(d)> bytes;
  if constexpr (sizeof(T) == 1) {
    return hn::BitCast(d, hn::LoadU(bytes, codes));
  } else {
    return hn::PromoteTo(d, hn::LoadU(bytes, codes));
  }
}

/// Every code is below this.
inline int letters_in(Codes codes) {
  Code largest = 0;
  for (const Code code : codes) largest = std::max(largest, code);
  return largest + 1;
}

/// The highest lane holds the top rows, so the letters of a step lie in the target's own order.
template <class T, bool kAffine, bool kTrace, bool kCompares>
class Window {
 public:
  static void slide(const Shifted& scoring, const Strip<T>& strip) {
    Window window(scoring, strip);
    const Index columns = std::ssize(strip.target);
    const Index steps = columns + kWidth - 1;
    const bool has_full_steps = std::ssize(strip.query) == kRowsPerLane * kWidth && columns >= kWidth;
    if (has_full_steps) {
      window.run<true>(scoring, strip, 0, kWidth - 1);
      window.run<false>(scoring, strip, kWidth - 1, columns);
    }
    window.run<true>(scoring, strip, has_full_steps ? columns : 0, steps);
    for (int i = 0; i < std::ssize(strip.query); ++i) {
      strip.side_steps[i] = window.side_steps_[i % kRowsPerLane][lane_of(i)];
      strip.side_gaps[i] = (kAffine ? window.side_gaps_ : window.side_steps_)[i % kRowsPerLane][lane_of(i)];
    }
  }

 private:
  static constexpr int kWidth = kLanes<T>;
  static constexpr hn::ScalableTag<T> kTag{};

  static int lane_of(int row) { return kWidth - 1 - row / kRowsPerLane; }

  Window(const Shifted& scoring, const Strip<T>& strip) {
    for (int i = 0; i < std::ssize(strip.query); ++i) {
      const int r = i % kRowsPerLane;
      query_[r][lane_of(i)] = static_cast<T>(strip.query[i]);
      present_[r][lane_of(i)] = -1;
      side_steps_[r][lane_of(i)] = strip.side_steps[i];
      side_gaps_[r][lane_of(i)] = strip.side_gaps[i];
    }
    if constexpr (!kCompares) {
      letters_ = letters_in(strip.target);
      const Tables<T> tables(scoring, true);
      for (int r = 0; r < kRowsPerLane; ++r) tables.spread(hn::Load(kTag, query_[r]), choices_[r], kWidth);
    }
  }

  /// With `kMasked`, lanes outside the columns keep their left edge, and absent rows hand their upper edge on.
  template <bool kMasked>
  HWY_NOINLINE void run(const Shifted& scoring, const Strip<T> strip, Index begin, Index end) {
    constexpr int kCellBytes = direction_bits(kAffine) * kMaskBytes<T>;
    const auto open = hn::Set(kTag, scoring.open);
    const auto match = hn::Set(kTag, scoring.match);
    const auto mismatch = hn::Set(kTag, scoring.mismatch);
    const int letters = letters_;
    Edge<T> left[kRowsPerLane];
    Vector<T> query[kRowsPerLane];
#pragma GCC unroll 4
    for (int r = 0; r < kRowsPerLane; ++r) {
      left[r] = {hn::Load(kTag, side_steps_[r]), hn::Load(kTag, side_gaps_[r])};
      query[r] = hn::Load(kTag, query_[r]);
    }
    Edge<T> above{hn::Load(kTag, lower_steps_), hn::Load(kTag, lower_gaps_)};
    for (Index t = begin; t < end; ++t) {
      const Index lowest = t - (kWidth - 1);  // The column of lane 0.
      above.step = forward(above.step, strip.steps + t);
      if (kAffine) above.gap = forward(above.gap, strip.gaps + t);
      const auto codes = load_codes<T>(strip.target.data() + lowest);
      const auto inside = hn::AndNot(hn::FirstN(kTag, std::max<Index>(-lowest, 0)),
                                     hn::FirstN(kTag, std::min<Index>(std::ssize(strip.target) - lowest, kWidth)));
#pragma GCC unroll 4
      for (int r = 0; r < kRowsPerLane; ++r) {
        const auto s = kCompares ? hn::IfThenElse(hn::Eq(query[r], codes), match, mismatch)
                                 : choose<T>(choices_[r], letters, codes);
        const Edge<T> old_above = above;
        const Edge<T> old_left = left[r];
        advance<T, kAffine, kTrace>(s, open, above, left[r],
                                    kTrace ? strip.directions + (t * kRowsPerLane + r) * kCellBytes : nullptr);
        if constexpr (kMasked) {
          const auto present = hn::MaskFromVec(hn::Load(kTag, present_[r]));
          above = {hn::IfThenElse(present, above.step, old_above.step),
                   hn::IfThenElse(present, above.gap, old_above.gap)};
          left[r] = {hn::IfThenElse(inside, left[r].step, old_left.step),
                     hn::IfThenElse(inside, left[r].gap, old_left.gap)};
        }
      }
      if (kMasked && lowest < 0) continue;
      strip.steps[lowest] = hn::GetLane(above.step);
      if (kAffine) strip.gaps[lowest] = hn::GetLane(above.gap);
    }
#pragma GCC unroll 4
    for (int r = 0; r < kRowsPerLane; ++r) {
      hn::Store(left[r].step, kTag, side_steps_[r]);
      hn::Store(left[r].gap, kTag, side_gaps_[r]);
    }
    hn::Store(above.step, kTag, lower_steps_);
    hn::Store(above.gap, kTag, lower_gaps_);
  }

  HWY_ALIGN T query_[kRowsPerLane][kWidth] = {};
  HWY_ALIGN T present_[kRowsPerLane][kWidth] = {};
  HWY_ALIGN T side_steps_[kRowsPerLane][kWidth] = {};
  HWY_ALIGN T side_gaps_[kRowsPerLane][kWidth] = {};
  HWY_ALIGN T lower_steps_[kWidth] = {};
  HWY_ALIGN T lower_gaps_[kWidth] = {};
  HWY_ALIGN T choices_[kRowsPerLane][kCodes * kWidth];
  int letters_ = 0;
};

template <class T, bool kAffine, bool kTrace>
void slide_with(const Shifted& scoring, const Strip<T>& strip) {
  // An ambiguous base should slow down only the strips that meet it.
  const bool compares =
      scoring.compares || std::max(letters_in(strip.query), letters_in(strip.target)) <= scoring.compared;
  (compares ? Window<T, kAffine, kTrace, true>::slide : Window<T, kAffine, kTrace, false>::slide)(scoring, strip);
}

template <class T>
void slide_any(const Shifted& scoring, const Strip<T>& strip) {
  if (scoring.is_affine()) {
    (strip.directions ? slide_with<T, true, true> : slide_with<T, true, false>)(scoring, strip);
  } else {
    (strip.directions ? slide_with<T, false, true> : slide_with<T, false, false>)(scoring, strip);
  }
}

void slide_bytes(const Shifted& scoring, const Strip<std::int8_t>& strip) { slide_any(scoring, strip); }
void slide_words(const Shifted& scoring, const Strip<std::int16_t>& strip) { slide_any(scoring, strip); }

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::align::cpu {

HWY_EXPORT(slide_bytes);
HWY_EXPORT(slide_words);

void slide(const Shifted& scoring, const Strip<std::int8_t>& strip) {
  HWY_DYNAMIC_DISPATCH(slide_bytes)(scoring, strip);
}
void slide(const Shifted& scoring, const Strip<std::int16_t>& strip) {
  HWY_DYNAMIC_DISPATCH(slide_words)(scoring, strip);
}

}  // namespace biokern::align::cpu
#endif
