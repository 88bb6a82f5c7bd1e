// The integer formulas that all back ends share. A polar image has one ray a row; beyond its radii it is 0.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "biokern/lumen.hpp"
#include "core/portable.hpp"

namespace biokern::lumen {

using Byte = std::uint8_t;
using Cost = std::int16_t;

/// Polar samples are this far apart, and every length below counts them.
inline constexpr double kSampleMm = 0.01;

/// A ray number from -kRays up, brought into one turn.
[[nodiscard]] BIOKERN_HOST_DEVICE constexpr int wrap(int ray) {
  if (ray >= 0 && ray < kRays) [[likely]]
    return ray;
  return (ray + kRays) % kRays;
}

/// What tells burned-in graphics from the picture.
enum class Overlay : std::uint8_t { none, on_sepia, on_grey };

/// The grey value that marks an overlay pixel.
inline constexpr int kMarked = 255;
inline constexpr int kFillReach = 5;

/// Luma, or kMarked.
BIOKERN_HOST_DEVICE int grey_of(int r, int g, int b, Overlay overlay) {
  if (overlay == Overlay::on_sepia && (b > r + 8 || 10 * g > 9 * r + 120)) return kMarked;
  if (overlay == Overlay::on_grey && std::max(r, std::max(g, b)) > std::min(r, std::min(g, b)) + 24) return kMarked;
  return std::min((77 * r + 150 * g + 29 * b + 128) >> 8, kMarked - 1);
}

/// The mean of the unmarked pixels within kFillReach.
BIOKERN_HOST_DEVICE int fill_value(const Byte* grey, int width, int height, int x, int y) {
  int sum = 0;
  int count = 0;
  for (int row = std::max(y - kFillReach, 0); row <= std::min(y + kFillReach, height - 1); ++row) {
    for (int column = std::max(x - kFillReach, 0); column <= std::min(x + kFillReach, width - 1); ++column) {
      const int value = grey[row * width + column];
      sum += value == kMarked ? 0 : value;
      count += value == kMarked ? 0 : 1;
    }
  }
  return count > 0 ? sum / count : 0;
}

/// A pixel with the marked ones, and their neighbours, filled in.
BIOKERN_HOST_DEVICE int cleaned(const Byte* grey, int width, int height, int x, int y) {
  for (int row = std::max(y - 1, 0); row <= std::min(y + 1, height - 1); ++row) {
    for (int column = std::max(x - 1, 0); column <= std::min(x + 1, width - 1); ++column) {
      if (grey[row * width + column] == kMarked) return fill_value(grey, width, height, x, y);
    }
  }
  return grey[y * width + x];
}

/// Positions in a frame have this many bits after the point, of which interpolation uses the first kWeightBits.
inline constexpr int kPositionBits = 16;
inline constexpr int kWeightBits = 4;
inline constexpr int kWeightUnit = 1 << kWeightBits;

/// A ray's first position in the frame, and its move from sample to sample.
struct Line {
  std::int32_t x;
  std::int32_t y;
  std::int32_t dx;
  std::int32_t dy;
};

/// Where the polar samples lie in a frame. Positions outside it move to its border.
struct PolarMap {
  const Line* lines;
  int rays;
  int radii;
  int width;
  int height;

  /// The last position that has a pixel after it.
  [[nodiscard]] BIOKERN_HOST_DEVICE static int limit(int size) { return ((size - 1) << kPositionBits) - 1; }

  [[nodiscard]] BIOKERN_HOST_DEVICE int sample(const Byte* frame, int ray, int radius) const {
    return sample_rows([&](int y) { return frame + Index{y} * width; }, ray, radius);
  }

  template <class Row>
  [[nodiscard]] BIOKERN_HOST_DEVICE int sample_rows(Row row, int ray, int radius) const {
    const Line line = lines[ray];
    const int x = std::min(std::max(line.x + line.dx * radius, 0), limit(width)) >> (kPositionBits - kWeightBits);
    const int y = std::min(std::max(line.y + line.dy * radius, 0), limit(height)) >> (kPositionBits - kWeightBits);
    const Byte* upper = row(y >> kWeightBits) + (x >> kWeightBits);
    const Byte* lower = row((y >> kWeightBits) + 1) + (x >> kWeightBits);
    const auto mix = [](int a, int b, int position) {
      return a * kWeightUnit + (b - a) * (position & (kWeightUnit - 1));
    };
    return (mix(mix(upper[0], upper[1], x), mix(lower[0], lower[1], x), y) + 128) >> 8;
  }
};

/// A Gaussian of one sample, times 16.
template <class At>
BIOKERN_HOST_DEVICE int binomial(At at) {
  return at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0);
}

/// Objects thinner than 2 * kOpeningReach + 1 along a ray are erased.
inline constexpr int kOpeningReach = 7;
/// The paper's method judges a ray by its brightest stretch of this length.
inline constexpr int kBrightStretch = 50;
/// Levels come from every kLevelStep-th ray and radius.
inline constexpr int kLevelStep = 4;

/// Maps a frame's 10th and 99th percentiles to 0 and 255.
struct Levels {
  int low;
  int range;

  [[nodiscard]] BIOKERN_HOST_DEVICE static Levels of(const int* histogram) {
    int total = 0;
    for (int value = 0; value < 256; ++value) total += histogram[value];
    int low = 0;
    int high = 0;
    for (int value = 0, below = 0; value < 256; below += histogram[value++]) {
      if (below * 10 <= total) low = value;
      if (below * 100 <= total * 99) high = value;
    }
    return {low, std::max(high - low, 1)};
  }
  /// range * gain fits 16 bits.
  [[nodiscard]] BIOKERN_HOST_DEVICE int gain() const { return 65535 / range; }
  [[nodiscard]] BIOKERN_HOST_DEVICE int linear(int value) const {
    return std::min(std::max(value - low, 0), range) * gain() >> 8;
  }
  [[nodiscard]] BIOKERN_HOST_DEVICE int squared(int value) const { return linear(value) * linear(value) >> 8; }
};

/// A ray's part in the search: the radius that it must take, or one of these.
inline constexpr Cost kFree = -1;
inline constexpr Cost kBlind = -2;
/// Path costs saturate here, which keeps them and one more penalty within 16 bits.
inline constexpr int kCostCap = 30000;

/// What the two methods differ in.
struct Rules {
  bool is_paper;
  int radii;
  /// The path stays at this radius or beyond, and the picture is blanked up to `blank`.
  int sheath;
  int blank;
  /// The energy compares this many samples either side.
  int window;
  /// The path moves at most `reach` from ray to ray, and pays `penalty` for each sample.
  int reach;
  int penalty;

  [[nodiscard]] static Rules of(Method method, int radii, int sheath) {
    if (method == Method::paper) return {true, radii, sheath, sheath + 2, 10, 2, 0};
    return {false, radii, sheath, sheath + 2, 6, 8, 8};
  }

  [[nodiscard]] BIOKERN_HOST_DEVICE int level(Levels levels, int value) const {
    return is_paper ? levels.linear(value) : levels.squared(value);
  }

  /// Sums of `window` levels inside and outside a border. Dark to bright is cheap.
  [[nodiscard]] BIOKERN_HOST_DEVICE int cost(int inside, int outside) const {
    return (inside - outside + window * 255) >> 2;
  }
  /// Added to the cost of borders that see the blanked catheter, against which even blood is a step up.
  [[nodiscard]] BIOKERN_HOST_DEVICE int contact(int radius) const {
    return is_paper ? 0 : 10 * std::min(std::max(blank + window - radius, 0), window);
  }
  /// The step up that `cost` stands for, in levels.
  [[nodiscard]] BIOKERN_HOST_DEVICE int strength(int cost) const { return 255 - 4 * cost / window; }

  [[nodiscard]] BIOKERN_HOST_DEVICE static int cost_on(int role, int radius, int cost) {
    if (role == kFree) return cost;
    return role == kBlind || role == radius ? 0 : kCostCap;
  }

  /// Whether `ray`, or one within two degrees, is far darker than the `typical` brightness.
  template <class Value>
  [[nodiscard]] BIOKERN_HOST_DEVICE bool is_blind(const Value* brightness, int typical, int ray) const {
    for (int k = -2; k <= 2; ++k) {
      if (brightness[wrap(ray + k)] * 100 < typical * (is_paper ? 25 : 8)) return true;
    }
    return false;
  }
};

/// The typical brightness is the one at this place in rising order.
inline constexpr int kTypicalRank = kRays * 3 / 4;

/// That one of `values`, which are not negative. Counting for each bit has none of a selection's unforeseeable
/// branches.
inline int typical_of(const std::array<int, kRays>& values) {
  int typical = 0;
  for (int bit = static_cast<int>(std::bit_floor<unsigned>(std::ranges::max(values))); bit > 0; bit /= 2) {
    int below = 0;
    for (const int value : values) below += value < typical + bit ? 1 : 0;
    if (below <= kTypicalRank) typical += bit;
  }
  return typical;
}

inline constexpr int kKeyUnit = 64;

/// Orders the ways to arrive from `move` samples away: the cheapest first, then the shortest, then the inward one.
BIOKERN_HOST_DEVICE int arrival_key(int cost, int move, int penalty) {
  return (cost + penalty * std::abs(move)) * kKeyUnit + 2 * std::abs(move) + (move > 0 ? 1 : 0);
}
BIOKERN_HOST_DEVICE int move_of(int key) { return (key & 1) != 0 ? key % kKeyUnit / 2 : -(key % kKeyUnit / 2); }

/// Edges count these parts of a sample.
inline constexpr int kEdgeUnit = 16;

/// No real edge is this strong.
inline constexpr int kPinnedStrength = 255;

/// What a ray shows at and around the path.
struct Ray {
  /// The distance of the wall from the axis.
  std::int16_t edge;
  /// The step up at the wall, in levels.
  Byte strength;
  bool blind;
  /// Mean linear levels, on every kLevelStep-th ray: in the lumen, just behind the wall, and deeper.
  Byte haze;
  Byte wall;
  Byte deep;
  /// Where there is no clear edge: the brightest linear level up to just behind the path, thin objects included.
  Byte brightest;
};

/// An edge is clear above this strength.
inline constexpr int kClearEdge = 255 * 15 / 100;

/// `blurred` and `opened` are ray number `index`; the path crosses it just before `radius`.
BIOKERN_HOST_DEVICE Ray probe(Rules rules, Levels levels, int index, const Byte* blurred, const Byte* opened,
                              int radius, int role, int cost) {
  Ray ray{
      .edge = static_cast<std::int16_t>(radius * kEdgeUnit - kEdgeUnit / 2),
      .strength = static_cast<Byte>(
          role >= 0        ? kPinnedStrength
          : role == kBlind ? 0
                           : std::min(std::max(rules.strength(cost - rules.contact(radius)), 0), kPinnedStrength - 1)),
      .blind = role == kBlind};
  if (ray.strength <= kClearEdge) {
    Byte brightest = 0;
    for (int r = rules.blank; r < std::min(radius + 30, rules.radii); ++r) brightest = std::max(brightest, blurred[r]);
    ray.brightest = static_cast<Byte>(levels.linear(brightest));
  }
  if (role != kFree) return ray;
  const auto mean = [&](int first, int end) {
    int sum = 0;
    int count = 0;
    for (int r = first; r < std::min(end, rules.radii); r += 4, ++count) sum += opened[r];
    return static_cast<Byte>(count > 0 ? levels.linear(sum / count) : 0);
  };
  if (index % kLevelStep == 0) {
    ray.haze = mean(std::max(rules.blank, radius - 60), radius - 8);
    ray.wall = mean(radius + 2, radius + 14);
    ray.deep = mean(radius + 28, radius + 48);
  }
  if (rules.is_paper) return ray;

  // The strongest step of three samples within five, on the picture that still has its thin objects. Its values
  // are not squared, which would move a blurred edge outward.
  constexpr int kReach = 5;
  constexpr int kStep = 3;
  constexpr int kFirst = -kReach - 1 - kStep;
  std::array<int, 1 - 2 * kFirst> sums{};
  BIOKERN_UNROLL
  for (int k = 0; k < -2 * kFirst; ++k) {
    const int r = radius + kFirst + k;
    sums[k + 1] = sums[k] + (r >= 0 && r < rules.radii ? blurred[r] : 0);
  }
  const auto step = [&](int k) { return sums[k - kFirst + kStep] - 2 * sums[k - kFirst] + sums[k - kFirst - kStep]; };
  // Of equal steps, the innermost has the greatest key.
  int key = 0;
  BIOKERN_UNROLL
  for (int k = -kReach; k <= kReach; ++k)
    key = std::max(key, radius + k < rules.sheath ? 0 : step(k) * 16 + kReach - k);
  if (key < 16) return ray;
  const int k = kReach - key % 16;
  const int curvature = 2 * step(k) - step(k - 1) - step(k + 1);
  const int half = kEdgeUnit / 2;
  const int part = curvature > 0 ? half * (step(k + 1) - step(k - 1)) / curvature : 0;
  ray.edge = static_cast<std::int16_t>((radius + k) * kEdgeUnit - half + std::max(-half, std::min(part, half)));
  return ray;
}

/// The likeliest reflection from metal on a ray.
struct Echo {
  std::int16_t radius;
  /// In linear levels.
  Byte brightness;
  /// The share of the light beside it that is missing behind it, up to 255.
  Byte shade;
};

/// What a back end finds in one frame.
struct Trace {
  std::array<Ray, kRays> rays;
  /// Only if the job looks for struts.
  std::array<Echo, kRays> echoes;
  Levels levels;
};

}  // namespace biokern::lumen
