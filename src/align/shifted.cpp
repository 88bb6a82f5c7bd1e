#include "align/shifted.hpp"

#include <algorithm>

namespace biokern::align {

std::optional<Shifted> shift(const Scheme& scheme, int letters) {
  const Score extend = scheme.gap.extend;
  const Score open = scheme.gap.open - extend;
  Score top = std::max<Score>(1, 2 * extend);
  for (int a = 0; a < letters; ++a) {
    for (int b = 0; b < letters; ++b) top = std::max(top, scheme.substitution[a][b] + 2 * extend);
  }
  if (top + open > INT16_MAX || 3 * open > INT16_MAX) return {};
  for (const GapCost end : {scheme.query_start, scheme.query_end, scheme.target_start, scheme.target_end}) {
    if (scheme.is_dearer(end)) return {};
  }

  const auto overhang = [&](GapCost end) {
    return Overhang{static_cast<int>(extend - end.extend), static_cast<int>(end.open - end.extend)};
  };
  Shifted shifted{.open = static_cast<int>(open),
                  .extend = static_cast<int>(extend),
                  .top = static_cast<int>(top),
                  .letters = letters,
                  .compared = letters,
                  .local = scheme.local,
                  .query_start = overhang(scheme.query_start),
                  .query_end = overhang(scheme.query_end),
                  .target_start = overhang(scheme.target_start),
                  .target_end = overhang(scheme.target_end)};
  for (int a = 0; a < letters; ++a) {
    for (int b = 0; b < letters; ++b) {
      shifted.s[a][b] = static_cast<std::int16_t>(std::max(scheme.substitution[a][b] + 2 * extend, -2 * open - 1));
      if (shifted.s[a][b] != shifted.s[0][a == b ? 0 : 1])
        shifted.compared = std::min(shifted.compared, std::max(a, b));
    }
  }
  shifted.compares = shifted.compared == letters;
  shifted.match = shifted.s[0][0];
  shifted.mismatch = shifted.s[0][1];
  return shifted;
}

Band Band::reaching(const Shifted& scoring, int rows, int columns, Score least) {
  // A path through the diagonal d above both corners pairs at most `columns - d` letters. It leaves d of the target
  // unpaired before, and d - (columns - rows) of the query after; more of both would lose more than they gain.
  const Score bonus = scoring.query_start.bonus() + scoring.query_end.bonus() + scoring.target_start.bonus() +
                      scoring.target_end.bonus();
  const auto farthest = [&](Score own, Score other, Overhang before, Overhang after) {
    const Score loss = scoring.top - before.slope - after.slope;
    const Score slack = scoring.top * own - after.slope * (own - other) + bonus - least;
    return static_cast<int>(loss > 0 ? std::clamp(slack / loss, std::max<Score>(own - other, 0), own) : own);
  };
  return {-farthest(rows, columns, scoring.query_start, scoring.target_end),
          farthest(columns, rows, scoring.target_start, scoring.query_end)};
}

}  // namespace biokern::align
