// The shared formulas for struts: a thin, bright reflection with a narrow shadow behind it.
#pragma once

#include "lumen/formulas.hpp"

namespace biokern::lumen {

/// A reflection is compared with the picture one, two and three times this far behind it.
inline constexpr int kEchoStep = 10;
/// Fainter reflections, in linear levels, are not looked into.
inline constexpr int kFaintestEcho = 64;

/// Reflections are sought from `rules.blank` up to here: no strut shows through more than 1.2 mm of tissue.
BIOKERN_HOST_DEVICE int echo_end(Rules rules, Ray wall) {
  return std::min(wall.edge / kEdgeUnit + 120, rules.radii - 3 * kEchoStep);
}

/// The mean of how far a sample stands above its own surroundings, and above what lies behind it.
BIOKERN_HOST_DEVICE int echo_score(const Byte* blurred, const Byte* opened, int radius) {
  const Byte* here = opened + radius;
  const int behind = std::max(here[kEchoStep], std::max(here[2 * kEchoStep], here[3 * kEchoStep]));
  return (blurred[radius] - *here + std::max(blurred[radius] - behind, 0) + 1) >> 1;
}

/// The innermost radius with the highest score.
BIOKERN_HOST_DEVICE int likeliest_echo(Rules rules, Ray wall, const Byte* blurred, const Byte* opened) {
  int best = rules.blank;
  for (int radius = rules.blank, highest = -1; radius < echo_end(rules, wall); ++radius) {
    const int score = echo_score(blurred, opened, radius);
    best = score > highest ? radius : best;
    highest = std::max(highest, score);
  }
  return best;
}

/// The reflection at `radius` on `ray`. The images hold a whole frame, with rays `stride` apart.
BIOKERN_HOST_DEVICE Echo echo_at(Rules rules, Levels levels, const Byte* blurred, const Byte* opened, Index stride,
                                 int ray, int radius) {
  if (radius + 3 * kEchoStep >= rules.radii) return {};
  const int score = echo_score(blurred + ray * stride, opened + ray * stride, radius);
  Echo echo{static_cast<std::int16_t>(radius), static_cast<Byte>(levels.linear(levels.low + score))};
  if (echo.brightness < kFaintestEcho) return echo;
  const auto light = [&](int turn) {
    const Byte* row = opened + wrap(ray + turn) * stride;
    int sum = 0;
    int count = 0;
    for (int r = radius + kEchoStep; r < std::min(radius + 8 * kEchoStep, rules.radii); r += 6, ++count) sum += row[r];
    return std::max(sum - count * levels.low, 0);
  };
  // 0.09 mm to the side clears a strut, and 0.18 mm one that is cut at a slant.
  const int turn = 1 + 516 / radius;
  const int beside = std::min(std::max(light(-turn), light(-2 * turn)), std::max(light(turn), light(2 * turn)));
  // Where there is hardly any light, none can be missing.
  echo.shade = static_cast<Byte>(255 * std::max(beside - light(0), 0) / (beside + levels.range / 2 + 1));
  return echo;
}

}  // namespace biokern::lumen
