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

#include <algorithm>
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
  /// The most that it adds beyond its slope.
  [[nodiscard]] int bonus() const { return std::max(-step, 0); }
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
  /// That holds among the codes below this in any case, such as the four bases.
  int compared = 0;
  /// The local kernels keep H itself, with the scores of `unshifted`.
  bool local = false;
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
  [[nodiscard]] BIOKERN_HOST_DEVICE int unshifted(int a, int b) const { return s[a][b] - 2 * extend; }
  /// Whether cells far from the best path can be ruled out: under a matrix for proteins, `top` is too loose a bound.
  [[nodiscard]] bool suits_bands() const { return compared >= std::min(letters, kBases); }
  [[nodiscard]] bool fits_bytes() const { return top + open <= 127 && 3 * open <= 127; }
};

/// Empty where the bounds above exceed 16 bits, or fail because an end gap is dearer than an inner one.
[[nodiscard]] std::optional<Shifted> shift(const Scheme& scheme, int letters);

/// The diagonals `column - row` from `low` to `high`, both included.
struct Band {
  static constexpr int kWidest = 1 << 28;

  int low = -kWidest;
  int high = kWidest;

  /// The diagonals of both corners, those between, and `margin` more on each side.
  [[nodiscard]] static Band around_corners(int rows, int columns, int margin) {
    return {std::max(std::min(columns - rows, 0) - margin, -rows),
            std::min(std::max(columns - rows, 0) + margin, columns)};
  }
  /// Holds every path whose G, with its overhangs, reaches `least`.
  [[nodiscard]] static Band reaching(const Shifted& scoring, int rows, int columns, Score least);

  [[nodiscard]] BIOKERN_HOST_DEVICE int width() const { return high - low + 1; }
  [[nodiscard]] bool holds(Band other) const { return low <= other.low && other.high <= high; }
};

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
