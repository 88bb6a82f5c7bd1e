// The detector's per-pixel formulas, for the host and the GPU.
#pragma once

#include "ops/pixel_rules.hpp"

namespace biokern::gel {

using ops::Level;

/// The least and greatest pixel.
struct Span {
  float low = 0;
  float high = 0;

  /// What spreads it over the levels; 0 if it is empty or not finite.
  [[nodiscard]] float gain() const { return std::isfinite(65535 / (high - low)) ? 65535 / (high - low) : 0; }
};

/// Spreads the image's range over the 16-bit levels, with spots bright. An 8-bit scan so gains eight fractional bits.
struct Quantiser {
  /// The value of level 0.
  float origin = 0;
  /// Levels to a unit of the input; negative for dark spots.
  float gain = 0;

  BIOKERN_HOST_DEVICE Level operator()(float value) const {
    return static_cast<Level>(std::min((value - origin) * gain + 0.5F, 65535.F));
  }
};

/// A pixel's label before the watershed: 0 on the outer markers, the number from 1 of an inner one, else unlabelled.
///
/// Outer markers are the image's frame and the lines where the inner markers' cells meet. An inner marker is its peak
/// with those of its 8-neighbours that are not outer. A peak is always inner, even on a line.
BIOKERN_HOST_DEVICE std::int32_t seed_label(const ops::Claim* claims, const std::uint32_t* markers, int width,
                                            int height, int x, int y) {
  const std::uint32_t pixel = static_cast<std::uint32_t>(y) * width + x;
  const ops::Claim claim = claims[pixel];
  const auto site = ops::site_of(claim);
  const auto distance = claim / ops::kClaimStep;
  if (distance == 0) return static_cast<std::int32_t>(site) + 1;
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1 || claim == ops::kUnclaimed) return 0;
  if (ops::site_of(claims[pixel + 1]) != site || ops::site_of(claims[pixel + width]) != site) return 0;
  // Walls a cell off from a peak on its left or upper line.
  if ((claims[pixel - 1] < ops::kClaimStep && claims[pixel - 1] != site) ||
      (claims[pixel - width] < ops::kClaimStep && claims[pixel - width] != site)) {
    return 0;
  }
  const bool diagonal =
      distance == 2 && static_cast<int>(markers[site] % width) != x && static_cast<int>(markers[site] / width) != y;
  return distance == 1 || diagonal ? static_cast<std::int32_t>(site) + 1 : ops::kUnlabelled;
}

/// Chamfer steps: 5 to a pixel.
inline constexpr int kStraightStep = 5;
inline constexpr int kDiagonalStep = 7;

/// Whole-number sums over one spot, whose order therefore does not matter.
struct Sums {
  unsigned long long area = 0;
  /// Of the unsmoothed levels, and of the opening under them.
  unsigned long long raw = 0;
  unsigned long long ground = 0;
  /// Of the top-hat plus one, and its moments.
  unsigned long long weight = 0;
  unsigned long long weight_x = 0;
  unsigned long long weight_y = 0;
  unsigned long long at_top_level = 0;
  /// The greatest top-hat.
  unsigned long long peak = 0;

  BIOKERN_HOST_DEVICE void add(std::uint32_t x, std::uint32_t y, Level unsmoothed, Level opening, Level top_hat) {
    area += 1;
    raw += unsmoothed;
    ground += opening;
    weight += top_hat + 1;
    weight_x += (top_hat + 1ULL) * x;
    weight_y += (top_hat + 1ULL) * y;
    at_top_level += unsmoothed == ops::kTopLevel ? 1 : 0;
    peak = std::max<unsigned long long>(peak, top_hat);
  }
};

}  // namespace biokern::gel
