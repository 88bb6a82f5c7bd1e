// The form of the recurrence that the tuned back ends use.
//
// With H the best score of two prefixes, they compute G(i,j) = H(i,j) + (i+j) * extend. Extending a gap is then free:
//
//   G(i,j) = max(G(i-1,j-1) + s(i,j), F(i,j), E(i,j))        s = substitution + 2 * extend
//   F(i+1,j) = max(F(i,j), G(i,j) - open)                    open = gap_open - gap_extend
//   E(i,j+1) = max(E(i,j), G(i,j) - open)
//
// Two gaps bypass any cell, so s below -2 * open never wins and is clamped to one less. With `top` the largest s,
// G(i,j) - G(i-1,j-1) lies in [-2 * open, top], as do F(i,j) and E(i,j) less G(i-1,j-1); and G differs from its upper
// or left neighbour by [-open, top + open]. These bounds hold at any length, and choose the lane widths.
#pragma once

#include <array>
#include <optional>

#include "align/scheme.hpp"
#include "core/portable.hpp"

namespace biokern::align {

/// What an overhang adds to G.
struct Overhang {
  int slope = 0;
  int step = 0;

  template <class T>
  BIOKERN_HOST_DEVICE T operator()(T length) const {
    return length == 0 ? 0 : length * slope - step;
  }
  /// What its letter number `length` adds.
  [[nodiscard]] BIOKERN_HOST_DEVICE int difference(Index length) const { return length == 1 ? slope - step : slope; }
};

struct Shifted {
  int open = 0;
  int extend = 0;
  /// At least 1, 2 * extend and every s.
  int top = 0;
  /// The codes in use are below this.
  int letters = 0;
  /// Whether s is `match` for equal codes and `mismatch` for all others.
  bool compares = false;
  int match = 0;
  int mismatch = 0;
  Overhang query_start;
  Overhang query_end;
  Overhang target_start;
  Overhang target_end;
  std::array<std::array<std::int16_t, kCodes>, kCodes> s{};

  [[nodiscard]] BIOKERN_HOST_DEVICE bool is_affine() const { return open != 0; }
  /// Whether an overhang costs what any gap does.
  [[nodiscard]] BIOKERN_HOST_DEVICE bool is_charged(Overhang end) const { return end.slope == 0 && end.step == open; }
  [[nodiscard]] bool all_ends_charged() const {
    return is_charged(query_start) && is_charged(query_end) && is_charged(target_start) && is_charged(target_end);
  }
  [[nodiscard]] bool fits_bytes() const { return top + open <= 127 && 3 * open <= 127; }
};

/// Empty where the bounds above exceed 16 bits, or fail because an end gap is dearer than an inner one.
[[nodiscard]] std::optional<Shifted> shift(const Scheme& scheme, int letters);

/// The cell of the last row or column where an alignment's trailing overhang begins, and G with that overhang.
struct Finish {
  Score value = INT64_MIN;
  Index row = 0;
  Index column = 0;

  /// Offer the last row from left to right and then the last column downwards: the later of equals wins.
  void offer(Score candidate, Index i, Index j) {
    if (candidate >= value) *this = {candidate, i, j};
  }
};

}  // namespace biokern::align
