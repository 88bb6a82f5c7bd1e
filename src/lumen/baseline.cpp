// Two pullbacks of one vessel are matched by the harmonics of each frame's outline, which a rotation only multiplies by
// a phase: first by one shift and one rotation, then frame by frame, since the catheter slips and twists on its way.
#include "biokern/lumen/baseline.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "lumen/outline.hpp"

namespace biokern::lumen {
namespace {

using Complex = std::complex<double>;
/// Of the outline's relative radius: ovalness, then three to five lobes.
using Harmonics = std::array<Complex, 4>;
constexpr int kFirstOrder = 2;
constexpr int kTurnStep = 2;
constexpr double kShortestOverlapMm = 4;

Harmonics harmonics_of(ConstRadii radii) {
  const Polygon polygon(radii);
  const double usual = std::sqrt(polygon.area_mm2 / std::numbers::pi);
  const auto corner = [&](int ray) { return Complex(polygon.points[wrap(ray)].x, polygon.points[wrap(ray)].y); };
  Harmonics harmonics{};
  for (int ray = 0; ray < kRays; ++ray) {
    const double radius = std::sqrt(std::norm(corner(ray)));
    const Complex back = std::conj(corner(ray)) / radius;
    const double angle = (back * (corner(ray + 1) - corner(ray - 1))).imag() / (2 * radius);
    Complex term = (radius / usual - 1) * angle * back;
    // Finer lobes are weaker, but say as much.
    for (int k = 0; k < std::ssize(harmonics); ++k) harmonics[k] += (term *= back) * std::sqrt(k + 1.0);
  }
  return harmonics;
}

/// The factors that turn an outline clockwise.
const Harmonics& turning(int degrees) {
  static const auto table = [] {
    std::array<Harmonics, kRays> factors;
    for (int turn = 0; turn < kRays; ++turn) {
      for (int k = 0; k < std::ssize(factors[turn]); ++k)
        factors[turn][k] = std::polar(1.0, -(k + kFirstOrder) * turn * std::numbers::pi / 180);
    }
    return factors;
  }();
  return table[wrap(degrees)];
}

/// A pullback at even steps. Frames outside its summary are empty.
using Track = std::vector<std::optional<Harmonics>>;

/// The frame at a distance from the first, if it is in the summary.
std::optional<Index> frame_at(const Result& result, double position_mm) {
  const auto& frames = result.frames;
  auto nearest = std::ranges::lower_bound(frames, position_mm, {}, &Frame::position_mm);
  if (nearest == frames.end() ||
      (nearest != frames.begin() && position_mm - nearest[-1].position_mm < nearest->position_mm - position_mm))
    --nearest;
  if (std::abs(nearest->position_mm - position_mm) > 0.75 * nearest->length_mm || !nearest->in_summary()) return {};
  return nearest - frames.begin();
}

Track track_of(const Result& result, double step_mm) {
  constexpr double kLongestMm = 1000;
  const double length_mm = result.frames.back().position_mm;
  if (!(length_mm >= 0 && length_mm <= kLongestMm))
    refuse("a pullback is {:.0f} mm long, and --baseline takes up to {} mm; check its frame pitch", length_mm,
           kLongestMm);
  Track track(static_cast<std::size_t>(length_mm / step_mm + 1e-6) + 1);
  for (Index i = 0; i < std::ssize(track); ++i) {
    if (const auto frame = frame_at(result, static_cast<double>(i) * step_mm))
      track[i] = harmonics_of(ConstRadii(result.radii_mm.row(*frame), kRays));
  }
  return track;
}

struct Move {
  Index shift = 0;
  int degrees = 0;
  double correlation = 0;
  /// Grows with the correlation and with the overlap, as the evidence for a match does.
  double score = 0;
};

/// The best rotation at one shift. The mean shape is taken out, since any two oval vessels share it.
Move move_at(const Track& now, const Track& baseline, Index shift, Index fewest) {
  Harmonics products{};
  std::array<Harmonics, 2> sums{};
  std::array<double, 2> powers{};
  double count = 0;
  for (Index i = std::max<Index>(-shift, 0); i < std::min(std::ssize(now), std::ssize(baseline) - shift); ++i) {
    const auto& a = now[i];
    const auto& b = baseline[i + shift];
    if (!a || !b) continue;
    ++count;
    for (std::size_t k = 0; k < products.size(); ++k) {
      products[k] += std::conj((*a)[k]) * (*b)[k];
      sums[0][k] += (*a)[k];
      sums[1][k] += (*b)[k];
      powers[0] += std::norm((*a)[k]);
      powers[1] += std::norm((*b)[k]);
    }
  }
  Move best{shift};
  if (count < static_cast<double>(fewest)) return best;
  for (std::size_t k = 0; k < products.size(); ++k) {
    products[k] -= std::conj(sums[0][k]) * sums[1][k] / count;
    for (const int side : {0, 1}) powers[side] -= std::norm(sums[side][k]) / count;
  }
  for (int degrees = 0; degrees < kRays; degrees += kTurnStep) {
    double sum = 0;
    for (std::size_t k = 0; k < products.size(); ++k) sum += (products[k] * turning(degrees)[k]).real();
    const double correlation = sum / std::sqrt(std::max(powers[0] * powers[1], 1e-18));
    if (correlation > best.correlation) best = {shift, degrees, correlation};
  }
  best.score = std::atanh(std::min(best.correlation, 0.999)) * std::sqrt(count);
  return best;
}

Move best_move(Context& context, const Track& now, const Track& baseline, Index fewest) {
  std::vector<Move> moves(now.size() + baseline.size());
  parallel_for(context, std::ssize(moves), 64, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) moves[i] = move_at(now, baseline, i - std::ssize(now), fewest);
  });
  return std::ranges::max(moves, {}, &Move::score);
}

/// The best score of vessels that are as irregular as the baseline, but are not it: its mirror images.
double chance_score(Context& context, const Track& now, Track baseline, Index fewest) {
  double best = 0;
  for (int image = 0; image < 3; ++image) {
    if (image == 1) std::ranges::reverse(baseline);
    for (auto& harmonics : baseline) {
      if (harmonics && image != 1)
        std::ranges::transform(*harmonics, harmonics->begin(), [](Complex c) { return std::conj(c); });
    }
    best = std::max(best, best_move(context, now, baseline, fewest).score);
  }
  return best;
}

/// For each step of `now`, the move near `rigid` on the path that fits best and changes least.
std::vector<Move> follow(const Track& now, const Track& baseline, Move rigid, int slips) {
  constexpr int kTwists = 20;
  // In units of one frame's usual misfit.
  constexpr float kSlipCost = 3;
  constexpr float kTwistCost = 0.5;
  constexpr float kWorstFit = 3;
  const Shape states{2 * kTwists + 1, 2 * slips + 1, std::ssize(now)};
  const auto move_of = [&](Index x, Index y) {
    return Move{rigid.shift + y - slips, wrap(rigid.degrees + static_cast<int>(x - kTwists) * kTurnStep)};
  };
  const auto misfit = [&](Index i, Move move) -> std::optional<double> {
    if (!Range{0, std::ssize(baseline)}.contains(i + move.shift)) return {};
    const auto& a = now[i];
    const auto& b = baseline[i + move.shift];
    if (!a || !b) return {};
    double sum = 0;
    for (std::size_t k = 0; k < a->size(); ++k) sum += std::norm((*a)[k] - (*b)[k] * turning(move.degrees)[k]);
    return sum;
  };
  std::vector<double> usual;
  for (Index i = 0; i < states.z; ++i) {
    if (const auto value = misfit(i, rigid)) usual.push_back(*value);
  }
  std::ranges::sort(usual);
  const double unit = usual[usual.size() / 2] + 1e-6;

  Image<float> totals(states);
  struct Step {
    float total;
    Index x;
    Index y;
  };
  const auto arrival = [&](Index x, Index y, Index i) {
    Step best{totals(x, y, i), x, y};
    for (Index v = std::max<Index>(y - 1, 0); v < std::min(y + 2, states.y); ++v) {
      for (Index u = std::max<Index>(x - 1, 0); u < std::min(x + 2, states.x); ++u) {
        const float total = totals(u, v, i) + (v == y ? 0 : kSlipCost) + (u == x ? 0 : kTwistCost);
        if (total < best.total) best = {total, u, v};
      }
    }
    return best;
  };
  for (Index i = 0; i < states.z; ++i) {
    for (Index y = 0; y < states.y; ++y) {
      for (Index x = 0; x < states.x; ++x) {
        const auto fit = static_cast<float>(misfit(i, move_of(x, y)).value_or(unit) / unit);
        totals(x, y, i) = std::min(fit, kWorstFit) + (i > 0 ? arrival(x, y, i - 1).total : 0);
      }
    }
  }
  const float* last = totals.row(0, states.z - 1);
  const Index end = std::min_element(last, last + states.x * states.y) - last;
  Step step{0, end % states.x, end / states.x};
  std::vector<Move> moves(now.size());
  for (Index i = states.z - 1; i >= 0; --i) {
    moves[i] = move_of(step.x, step.y);
    if (i > 0) step = arrival(step.x, step.y, i - 1);
  }
  return moves;
}

}  // namespace

const FramePair& Comparison::narrowest() const {
  return *std::ranges::min_element(pairs, {}, [](const FramePair& pair) { return pair.baseline.area_mm2; });
}

double Comparison::mean_gain_mm2() const {
  double sum = 0;
  for (const FramePair& pair : pairs) sum += pair.gain_mm2();
  return sum / static_cast<double>(pairs.size());
}

Comparison compare(Context& context, const Result& result, const Result& baseline) {
  if (!result.settings.frame_pitch_mm) refuse("--baseline needs the distance between frames; give --frame-pitch");
  if (!baseline.settings.frame_pitch_mm) refuse("the baseline has no frame pitch; measure it again with --frame-pitch");
  const double step_mm = std::max({*result.settings.frame_pitch_mm, *baseline.settings.frame_pitch_mm, 0.1});
  const Track now = track_of(result, step_mm);
  const Track before = track_of(baseline, step_mm);

  const auto filled = [](const Track& track) {
    return std::ranges::count_if(track, [](const auto& step) { return step.has_value(); });
  };
  const Index shorter = std::min(filled(now), filled(before));
  const Index fewest = std::max({shorter / 3, Index{std::lround(kShortestOverlapMm / step_mm)}, Index{12}});
  if (shorter < fewest) {
    refuse("a pullback shows only {:.1f} mm of lumen; --baseline needs {:.1f} mm of both",
           static_cast<double>(shorter) * step_mm, static_cast<double>(fewest) * step_mm);
  }
  const Move rigid = best_move(context, now, before, fewest);
  const double chance = chance_score(context, now, before, fewest);
  if (rigid.correlation < 0.6 || rigid.score < 1.5 * chance) {
    refuse(
        "the --baseline seems to be another vessel, or too little of it is unchanged: the lumen's shapes agree at "
        "best {:.2f}, which chance can explain",
        rigid.correlation);
  }

  const auto signed_degrees = [](int degrees) { return std::remainder(degrees, 360); };
  Comparison comparison{.offset_mm = static_cast<double>(rigid.shift) * step_mm,
                        .rotation_degrees = signed_degrees(rigid.degrees),
                        .agreement = rigid.correlation};
  const std::vector<Move> moves = follow(now, before, rigid, static_cast<int>(std::lround(2 / step_mm)));
  for (Index frame = 0; frame < std::ssize(result.frames); ++frame) {
    const Frame& own = result.frames[frame];
    const Move move = moves[std::min<Index>(std::lround(own.position_mm / step_mm), std::ssize(moves) - 1)];
    const auto other = frame_at(baseline, own.position_mm + static_cast<double>(move.shift) * step_mm);
    if (!own.in_summary() || !other) continue;
    comparison.pairs.push_back(
        {{frame, own.area_mm2}, {*other, baseline.frames[*other].area_mm2}, signed_degrees(move.degrees)});
  }
  if (comparison.pairs.empty()) refuse("no frame has a counterpart in the --baseline");
  return comparison;
}

}  // namespace biokern::lumen
