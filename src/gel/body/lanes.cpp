// A marker lane: bands of one width, one above another, at the gel's left or right.
#include "gel/body/body.hpp"

namespace biokern::gel {
namespace {

/// A peak, and its extent at half its height.
struct Band {
  Index y = 0;
  Range across;
  Index thickness = 0;
  float height = 0;

  [[nodiscard]] bool is_flat() const { return across.size() >= 2 * thickness; }
  [[nodiscard]] bool lines_up_with(const Band& other) const {
    const Index slack = across.size() / 4 + 1;
    return std::abs(across.begin - other.across.begin) <= slack && std::abs(across.end - other.across.end) <= slack;
  }
};

std::vector<Band> bands_in(const Thumbnail& smooth, const Body& body, Range columns) {
  constexpr Index kReach = 9;
  const Shape shape = smooth.shape();
  std::vector<Band> bands;
  for (Index y = kReach; y < shape.y - kReach; ++y) {
    for (Index x = std::max<Index>(columns.begin, 1); x < std::min(columns.end, shape.x - 1); ++x) {
      const float own = smooth(x, y);
      const float height = own - std::max(smooth(x, y - kReach), smooth(x, y + kReach));
      if (height < 0.1F || own <= smooth(x, y - 1) || own < smooth(x, y + 1) || own <= smooth(x - 1, y) ||
          own < smooth(x + 1, y) || !body.has_cell(x, y)) {
        continue;
      }
      // Noise puts several peaks on one band.
      const auto holds = [&](const Band& band) { return y - band.y < band.thickness && band.across.contains(x); };
      if (std::any_of(bands.rbegin(), bands.rbegin() + std::min<Index>(std::ssize(bands), 32), holds)) continue;
      const float half = own - height / 2;
      Band band{y, {x, x + 1}, 1, height};
      while (band.across.begin > 0 && smooth(band.across.begin - 1, y) > half) --band.across.begin;
      while (band.across.end < shape.x && smooth(band.across.end, y) > half) ++band.across.end;
      for (Index dy = -kReach; dy <= kReach; ++dy) band.thickness += dy != 0 && smooth(x, y + dy) > half ? 1 : 0;
      bands.push_back(band);
    }
  }
  return bands;
}

/// Whether five or more bands like `first` span a third of the gel, and outweigh all else in their columns.
bool starts_lane(const Band& first, const std::vector<Band>& bands, Shape shape) {
  if (!first.is_flat() || first.across.size() < shape.x / 80 || first.across.size() > shape.x / 8) return false;
  int count = 0;
  Index last = first.y;
  float lane = 0;
  float others = 0;
  for (const Band& band : bands) {
    if (first.lines_up_with(band) && 2 * band.across.size() >= 3 * band.thickness) {
      ++count;
      last = band.y;
      lane += band.height;
    } else if (first.across.contains((band.across.begin + band.across.end) / 2)) {
      others += band.height;
    }
  }
  return count >= 5 && 3 * (last - first.y) >= shape.y && lane >= 2 * others;
}

}  // namespace

void leave_out_lanes(const Thumbnail& smooth, Body& body) {
  const Shape shape = smooth.shape();
  for (const Range columns : {Range{0, shape.x / 6}, {shape.x - shape.x / 6, shape.x}}) {
    const std::vector<Band> bands = bands_in(smooth, body, columns);
    const auto first = std::ranges::find_if(bands, [&](const Band& band) { return starts_lane(band, bands, shape); });
    if (first == bands.end()) continue;
    const Index slack = first->across.size() / 4 + 2;
    body.leave_out({{first->across.begin - slack, first->across.end + slack}, {0, shape.y}});
  }
}

}  // namespace biokern::gel
