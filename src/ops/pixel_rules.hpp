// The per-pixel formulas of the 16-bit plane operations, for the host and the GPU.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "core/portable.hpp"

namespace biokern::ops {

/// A grey value. Decisions are made on these, so that every back end makes the same ones.
using Level = std::uint16_t;
inline constexpr Level kTopLevel = 65535;

/// A symmetric nine-tap kernel in 65,536ths, from the centre outwards.
using Taps = std::array<Level, 5>;

/// One tap's share of a blurred value. Rounding each share down keeps the sum within 16 bits.
BIOKERN_HOST_DEVICE Level weighted(Level value, Level tap) {
  return static_cast<Level>(std::uint32_t{value} * tap >> 16);
}

/// A symmetric filter in the one order of operations that every back end keeps; `at(i)` is the value i away.
template <class At>
BIOKERN_HOST_DEVICE float symmetric_sum(const float* taps, int count, const At& at) {
  float sum = taps[0] * at(0);
  for (int i = 1; i < count; ++i) sum += taps[i] * (at(-i) + at(i));
  return sum;
}

/// Half the Euclidean norm of Sobel's two responses, capped; `at(dx, dy)` gives a neighbour as an int.
template <class At>
BIOKERN_HOST_DEVICE Level sobel_level(const At& at) {
  const auto x = static_cast<float>(at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1));
  const auto y = static_cast<float>(at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1));
  return static_cast<Level>(std::min(0.5F * std::sqrt(x * x + y * y), 65535.F));
}

enum class Extreme : std::uint8_t { least, greatest };

/// A pixel's nearest site: its city-block distance above the site's number, so that the least claim wins and ties go
/// to the earlier site.
using Claim = std::uint32_t;
inline constexpr int kSiteBits = 22;
inline constexpr Claim kClaimStep = Claim{1} << kSiteBits;
/// No site within 1,021 pixels. One more step still fits 32 bits, and loses against this.
inline constexpr Claim kUnclaimed = ~Claim{0} - 2 * kClaimStep;

/// `kClaimStep - 1` for an unclaimed pixel, so there may be that many sites.
BIOKERN_HOST_DEVICE Claim site_of(Claim claim) { return claim % kClaimStep; }

/// The order in which the watershed takes the edge from `pixel` to its right (0) or lower (1) neighbour: by the higher
/// end, then the lower end, then position. No two are equal, so the spanning forest is unique. Needs pixel < 2^31.
BIOKERN_HOST_DEVICE std::uint64_t edge_key(Level a, Level b, std::uint32_t pixel, std::uint32_t direction) {
  return std::uint64_t{std::max(a, b)} << 48 | std::uint64_t{std::min(a, b)} << 32 | (2 * pixel + direction);
}

/// The two pixels that an edge joins.
BIOKERN_HOST_DEVICE std::array<std::uint32_t, 2> ends_of(std::uint64_t key, std::uint32_t width) {
  const auto edge = static_cast<std::uint32_t>(key);
  return {edge / 2, edge / 2 + (edge % 2 == 0 ? 1 : width)};
}

/// Calls `visit(neighbour, the edge's first pixel, its direction)` for the 4-neighbours in an image of `size` pixels.
template <class Visit>
BIOKERN_HOST_DEVICE void for_neighbours(std::uint32_t pixel, std::uint32_t width, std::uint32_t size,
                                        const Visit& visit) {
  const std::uint32_t x = pixel % width;
  if (x > 0) visit(pixel - 1, pixel - 1, 0);
  if (x + 1 < width) visit(pixel + 1, pixel, 0);
  if (pixel >= width) visit(pixel - width, pixel - width, 1);
  if (pixel + width < size) visit(pixel + width, pixel, 1);
}

/// In a watershed's labels: not yet flooded. Seeds are 0 and above.
inline constexpr std::int32_t kUnlabelled = -1;

}  // namespace biokern::ops
