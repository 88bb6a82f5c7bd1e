// One vector of cells, as differences of G (see shifted.hpp), which fit narrow lanes at any length.
// Included once for each instruction set.
#if defined(BIOKERN_ALIGN_CPU_CELL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BIOKERN_ALIGN_CPU_CELL_INL
#undef BIOKERN_ALIGN_CPU_CELL_INL
#else
#define BIOKERN_ALIGN_CPU_CELL_INL
#endif

#include <hwy/highway.h>

#include "align/shifted.hpp"
#include "align/walk.hpp"

HWY_BEFORE_NAMESPACE();
namespace biokern::align::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;
template <class T>
inline constexpr int kLanes = hn::MaxLanes(hn::ScalableTag<T>());
/// The size of one Direction of one vector.
template <class T>
inline constexpr int kMaskBytes = kLanes<T> / 8;

/// What enters a cell from above or from the left, relative to its diagonal neighbour.
template <class T>
struct Edge {
  /// G of the neighbour on that side.
  Vector<T> step;
  /// F or E. Unused with linear gaps, where it equals `step`.
  Vector<T> gap;
};

/// Computes a cell with substitution score `s`, and turns its two edges into those of the cells below and to the right.
template <class T, bool kAffine, bool kTrace>
HWY_INLINE void advance(Vector<T> s, Vector<T> open, Edge<T>& above, Edge<T>& left, std::uint8_t* directions) {
  const hn::ScalableTag<T> d;
  const auto inserting = kAffine ? above.gap : above.step;
  const auto deleting = kAffine ? left.gap : left.step;
  const auto best = hn::Max(hn::Max(s, deleting), inserting);
  if constexpr (kTrace) {
    hn::StoreMaskBits(d, hn::Gt(best, s), directions + not_diagonal * kMaskBytes<T>);
    hn::StoreMaskBits(d, hn::Gt(best, inserting), directions + not_insertion * kMaskBytes<T>);
  }
  if constexpr (kAffine) {
    const auto opening = hn::Sub(best, open);
    if constexpr (kTrace) {
      hn::StoreMaskBits(d, hn::Gt(inserting, opening), directions + insertion_continues * kMaskBytes<T>);
      hn::StoreMaskBits(d, hn::Gt(deleting, opening), directions + deletion_continues * kMaskBytes<T>);
    }
    above.gap = hn::Sub(hn::Max(inserting, opening), left.step);
    left.gap = hn::Sub(hn::Max(deleting, opening), above.step);
  }
  auto down = hn::Sub(best, left.step);
#if HWY_ARCH_X86
  asm("" : "+v"(down.raw));  // Otherwise GCC regroups the differences of neighbouring rows, with more instructions.
#endif
  left.step = hn::Sub(best, above.step);
  above.step = down;
}

/// For each lane, that lane of the vector `choices[code]`. There must be choices up to a multiple of four.
template <class T>
HWY_INLINE Vector<T> choose(const T* choices, int letters, Vector<T> codes) {
  const hn::ScalableTag<T> d;
  const auto odd = hn::TestBit(codes, hn::Set(d, 1));
  const auto upper = hn::TestBit(codes, hn::Set(d, 2));
  auto chosen = hn::Zero(d);
  for (int first = 0; first < letters; first += 4) {
    const T* four = choices + first * kLanes<T>;
    const auto low = hn::IfThenElse(odd, hn::Load(d, four + kLanes<T>), hn::Load(d, four));
    const auto high = hn::IfThenElse(odd, hn::Load(d, four + 3 * kLanes<T>), hn::Load(d, four + 2 * kLanes<T>));
    chosen = hn::IfThenElse(hn::Lt(codes, hn::Set(d, first)), chosen, hn::IfThenElse(upper, high, low));
  }
  return chosen;
}

/// `table[code]` for each lane; the table has 32 entries.
template <class T>
HWY_INLINE Vector<T> look_up(const T* table, Vector<T> codes) {
  const hn::ScalableTag<T> d;
  constexpr int kPerBlock = 16 / sizeof(T);
  auto bytes = hn::And(codes, hn::Set(d, kPerBlock - 1));
  if constexpr (sizeof(T) == 2) bytes = hn::Add(hn::Mul(bytes, hn::Set(d, 0x0202)), hn::Set(d, 0x0100));
  auto found = hn::TableLookupBytes(hn::LoadDup128(d, table), bytes);
  for (int first = kPerBlock; first < kCodes; first += kPerBlock) {
    const auto here = hn::TableLookupBytes(hn::LoadDup128(d, table + first), bytes);
    found = hn::IfThenElse(hn::Lt(codes, hn::Set(d, first)), found, here);
  }
  return found;
}

/// The substitution scores as rows for `look_up`.
template <class T>
struct Tables {
  /// Row a holds the scores of a query's code a, or with `by_target` those of a target's.
  Tables(const Shifted& scoring, bool by_target) : letters(round_up(scoring.letters, 4)) {
    for (int a = 0; a < scoring.letters; ++a) {
      for (int b = 0; b < scoring.letters; ++b)
        rows[a][b] = static_cast<T>(by_target ? scoring.s[b][a] : scoring.s[a][b]);
    }
  }

  /// Writes the scores of `codes` against each letter, `stride` apart.
  HWY_INLINE void spread(Vector<T> codes, T* scores, Index stride) const {
    for (int a = 0; a < letters; ++a) hn::Store(look_up(rows[a], codes), hn::ScalableTag<T>(), scores + a * stride);
  }

  int letters;
  alignas(16) T rows[kCodes][32] = {};
};

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
