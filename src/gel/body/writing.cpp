// Writing: thin lines that run in many directions, close together, away from the gel's middle.
#include <complex>

#include "core/parallel.hpp"
#include "core/quantile.hpp"
#include "gel/body/body.hpp"
#include "gel/curvature.hpp"

namespace biokern::gel {
namespace {

constexpr Index kRim = 6;

/// Pixels on the crests of thin lines.
struct Strokes {
  Box box;
  int length = 0;
  /// How many of them run neither along the rows nor along the columns, as streaks do.
  int slanted = 0;
  /// The sum of their directions, at twice the angle so that opposite ones agree.
  std::complex<float> directions;

  void join(const Strokes& other) {
    for (Range Box::* axis : {&Box::x, &Box::y}) {
      const Range theirs = other.box.*axis;
      box.*axis = length == 0 ? theirs
                              : Range{std::min((box.*axis).begin, theirs.begin), std::max((box.*axis).end, theirs.end)};
    }
    length += other.length;
    slanted += other.slanted;
    directions += other.directions;
  }

  [[nodiscard]] bool is_beside(const Strokes& other) const {
    const auto gap = [](Range a, Range b) { return std::max(a.begin - b.end, b.begin - a.end); };
    return gap(box.x, other.box.x) <= 14 && gap(box.y, other.box.y) <= 3;
  }
};

/// The direction across a thin line, at twice its angle, if the pixel lies on the crest of one; else 0.
std::complex<float> crest_at(const Thumbnail& smooth, Index x, Index y, float least) {
  const float* centre = &smooth(x, y);
  const auto width = static_cast<int>(smooth.shape().x);
  const float xx = 2 * centre[0] - centre[-1] - centre[1];
  const float yy = 2 * centre[0] - centre[-width] - centre[width];
  if (xx + yy < least) return 0;
  const std::complex<float> turn((xx - yy) / 2, -twist(centre, width));
  const float spread = std::sqrt(std::norm(turn));
  const float across = (xx + yy) / 2 + spread;
  const std::complex<float> slope((centre[1] - centre[-1]) / 2, (centre[width] - centre[-width]) / 2);
  if (std::abs(across - 2 * spread) > 0.35F * across || std::norm(slope) > 0.8F * across * across) return 0;
  // The rim of a clipped spot bends likewise, but falls on one side only.
  const std::complex<float> normal = std::sqrt(turn / spread) * static_cast<float>(kRim - 1);
  const Index offset = std::lround(normal.imag()) * width + std::lround(normal.real());
  const auto [less, more] = std::minmax({centre[0] - centre[offset], centre[0] - centre[-offset]});
  return less > 0.5F * more && less > across ? turn / spread : 0;
}

/// Pixels in raster order, each with its direction.
using Crests = std::vector<std::pair<Index, std::complex<float>>>;

/// Those outside the middle half of the scan.
Crests find_crests(Context& context, const Thumbnail& smooth, const Body& body) {
  const Index width = smooth.shape().x;
  const Index height = smooth.shape().y;
  std::vector<float> twists;
  for (Index i = width + 1; i < smooth.size() - width - 1; i += 29)
    twists.push_back(std::abs(twist(&smooth[i], static_cast<int>(width))));
  const float least = std::max(12 * quantile(twists, 0.5), 0.002F);
  std::vector<Crests> by_row(height);
  parallel_for(context, height - 2 * kRim, 32, [&](Range rows) {
    for (Index y = kRim + rows.begin; y < kRim + rows.end; ++y) {
      for (Index x = kRim; x < width - kRim; ++x) {
        if (x == width / 4 && std::abs(2 * y - height) < height / 2) x = width - x;
        const std::complex<float> direction = crest_at(smooth, x, y, least);
        if (direction != 0.F && body.has_cell(x, y)) by_row[y].emplace_back(y * width + x, direction);
      }
    }
  });
  Crests crests;
  for (const Crests& row : by_row) crests.insert(crests.end(), row.begin(), row.end());
  return crests;
}

/// The 8-connected crests of six pixels or more.
std::vector<Strokes> find_strokes(Context& context, const Thumbnail& smooth, const Body& body) {
  const auto [width, height, slices] = smooth.shape();
  const Crests crests = find_crests(context, smooth, body);
  std::vector<Strokes> strokes;
  std::vector<bool> seen(crests.size());
  for (std::size_t first = 0; first < crests.size(); ++first) {
    Strokes stroke;
    for (std::vector<std::size_t> open{first}; !open.empty();) {
      const std::size_t next = open.back();
      open.pop_back();
      if (seen[next]) continue;
      seen[next] = true;
      const auto [pixel, direction] = crests[next];
      const auto [y, x] = std::div(pixel, width);
      stroke.join({{{x, x + 1}, {y, y + 1}}, 1, std::abs(direction.imag()) > 0.6F ? 1 : 0, direction});
      for (const Index row : {pixel - width, pixel, pixel + width}) {
        auto other = std::ranges::lower_bound(crests, row - 1, {}, [](const auto& crest) { return crest.first; });
        for (; other != crests.end() && other->first <= row + 1; ++other) open.push_back(other - crests.begin());
      }
    }
    // No letter is as long as a streak.
    const Index longest = std::max(stroke.box.x.size(), stroke.box.y.size());
    if (stroke.length >= 6 && longest <= std::max(width, height) / 8) strokes.push_back(stroke);
  }
  return strokes;
}

}  // namespace

void leave_out_writing(Context& context, const Thumbnail& smooth, Body& body) {
  std::vector<Strokes> strokes = find_strokes(context, smooth, body);
  while (!strokes.empty()) {
    Strokes word = strokes.back();
    strokes.pop_back();
    for (int length = 0; length < word.length;) {
      length = word.length;
      std::erase_if(strokes, [&](const Strokes& stroke) {
        if (!word.is_beside(stroke)) return false;
        word.join(stroke);
        return true;
      });
    }
    const auto [x, y, z] = word.box;
    if (word.length >= 50 && 4 * word.slanted >= word.length && std::abs(word.directions) < 0.7 * word.length &&
        25 * word.length >= x.size() * y.size() && y.size() <= smooth.shape().y / 8) {
      body.leave_out({{x.begin - 2 * kRim, x.end + 2 * kRim}, {y.begin - kRim, y.end + kRim}});
    }
  }
}

}  // namespace biokern::gel
