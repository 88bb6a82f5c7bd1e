// What surrounds a gel: edges that run along a whole side, and areas of one value.
#include "core/parallel.hpp"
#include "core/quantile.hpp"
#include "gel/body/body.hpp"
#include "ops/scale_space.hpp"

namespace biokern::gel {
namespace {

/// Edges are sought at half the thumbnail's resolution.
constexpr Index kCoarser = 2;

/// The outer half of a scan, turned so that side `number` is on top: its top, bottom, left or right.
struct Side {
  Side(const Image<float>& scan, int number) : across(number >= 2), from_end(number % 2 == 1) {
    const Shape shape = across ? Shape{scan.shape().y, scan.shape().x} : scan.shape();
    depth = shape.y;
    values = Image<float>({shape.x, shape.y / 2});
    for (Index y = 0; y < shape.y / 2; ++y) {
      const Index line = from_end ? shape.y - 1 - y : y;
      for (Index x = 0; x < shape.x; ++x) values(x, y) = across ? scan(line, x) : scan(x, line);
    }
    slopes = Image<float>(values.shape());
    for (Index y = 1; y + 1 < shape.y / 2; ++y) {
      const auto slope = [&](Index x) { return values(x, y + 1) - values(x, y - 1); };
      for (Index x = 0; x < shape.x; ++x)
        slopes(x, y) = (slope(std::max<Index>(x - 1, 0)) + slope(x) + slope(std::min(x + 1, shape.x - 1))) / 3;
    }
    std::vector<float> inner;
    for (Index i = slopes.size() / 2; i < slopes.size(); i += 5) inner.push_back(std::abs(slopes[i]));
    // Three standard deviations of the noise, read from the calmest quarter of the slopes.
    clear = std::max(9.4F * quantile(inner, 0.25), 0.03F);
  }

  bool across;
  bool from_end;
  Index depth;
  Image<float> values;
  /// Inwards.
  Image<float> slopes;
  /// A slope above this is no noise.
  float clear;
};

/// The row, in each column, of the path from left to right that gathers the most `gains`. A change of row costs 1.
std::vector<Index> best_path(const Image<float>& gains) {
  const auto [length, rows, slices] = gains.shape();
  Image<float> sums({rows + 2, length + 1}, -INFINITY);
  std::fill_n(&sums(1, 0), rows, 0.F);
  for (Index x = 0; x < length; ++x) {
    const float* before = &sums(1, x);
    for (Index y = 0; y < rows; ++y)
      sums(y + 1, x + 1) = gains(x, y) + std::max(before[y], std::max(before[y - 1], before[y + 1]) - 1);
  }
  std::vector<Index> path(length);
  Index y = std::max_element(&sums(1, length), &sums(rows + 1, length)) - &sums(1, length);
  for (Index x = length - 1; x >= 0; --x) {
    path[x] = y;
    const float* before = &sums(1, x);
    if (std::max(before[y - 1], before[y + 1]) - 1 > before[y]) y += before[y - 1] > before[y + 1] ? -1 : 1;
  }
  return path;
}

/// A path along which the scan rises inwards, or falls if `sign` is -1. Lengths are shares of the scan's.
struct Edge {
  Edge(const Side& side, const std::vector<Index>& path, float sign) {
    std::vector<float> slopes;
    std::vector<float> steps;
    std::vector<float> bends;
    const Index length = std::ssize(path);
    const Index third = length / 3;
    const float tilt =
        static_cast<float>(path[length - 1 - third / 2] - path[third / 2]) / static_cast<float>(length - third);
    for (Index x = 0; x < length; ++x) {
      slopes.push_back(sign * side.slopes(x, path[x]));
      const auto ground = [&](Index way) {
        float least = INFINITY;
        for (Index k = 2; k < 9; ++k) least = std::min(least, side.values(x, std::max<Index>(path[x] + way * k, 0)));
        return least;
      };
      steps.push_back(sign * (ground(1) - ground(-1)));
      bends.push_back(static_cast<float>(path[x]) - tilt * static_cast<float>(x));
    }
    const auto share = [](auto part, Index whole) { return static_cast<double>(part) / static_cast<double>(whole); };
    cover = share(std::ranges::count_if(slopes, [&](float each) { return each > side.clear; }), length);
    depth = share(quantile(path, 0.5), side.depth);
    bend = share(quantile(bends, 0.9) - quantile(bends, 0.1), length);
    slope = quantile(slopes, 0.5);
    step = quantile(steps, 0.5);
  }

  /// Trains of spots and streaks also run across a gel. The further in an edge lies, the more it must differ from them.
  [[nodiscard]] bool is_border(bool on_top) const {
    if (cover < 0.8) return false;
    if (depth <= 0.035 && slope >= 0.1 && step >= 0.04 && cover >= 0.9) return true;
    // The heaviest proteins form such lines near the top, where no dye front can be.
    if (depth <= (on_top ? 0.05 : 0.1) && slope >= 0.2) return true;
    return slope >= 0.2 && step >= 0.25 && bend <= 0.02;
  }

  double cover;
  double depth;
  double bend;
  float slope;
  /// Between the grounds on its two sides; a line has none.
  float step;
};

void add_beyond(const Side& side, const std::vector<Index>& path, Shape cells, std::vector<Box>& boxes) {
  const Index size = side.across ? cells.x : cells.y;
  for (Index x = 0; x < std::ssize(path); ++x) {
    const Index depth = (path[x] + 2) * kCoarser + 1;
    const Range along{(x - 1) * kCoarser, (x + 2) * kCoarser};
    const Range beyond = side.from_end ? Range{size - depth, size} : Range{0, depth};
    boxes.push_back(side.across ? Box{beyond, along} : Box{along, beyond});
  }
}

/// The cells beyond the borders at which the scan rises inwards, or falls if `sign` is -1.
std::vector<Box> beyond_borders(const Side& side, float sign, Shape cells) {
  std::vector<Box> boxes;
  Image<float> gains({side.values.shape().x, side.depth / 4});
  for (Index i = 0; i < gains.size(); ++i) {
    const float slope = sign * side.slopes[i];
    gains[i] = std::clamp(slope / side.clear, -1.F, 1.F) + 0.1F * std::clamp(slope, 0.F, 1.F);
  }
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::vector<Index> path = best_path(gains);
    const Edge edge(side, path, sign);
    if (edge.cover < 0.7) break;
    if (edge.is_border(!side.across && !side.from_end)) add_beyond(side, path, cells, boxes);
    for (Index x = 0; x < gains.shape().x; ++x) {
      for (Index y = std::max<Index>(path[x] - 3, 0); y < std::min(path[x] + 4, gains.shape().y); ++y) gains(x, y) = -1;
    }
  }
  return boxes;
}

/// The cells of one value that join `start`, which are then `seen`; and how far the scan jumps at their rim.
std::vector<Index> flat_area(const Thumbnail& scan, Index start, std::vector<bool>& seen, std::vector<float>& jumps) {
  const auto [width, height, slices] = scan.shape();
  std::vector<Index> area{start};
  seen[start] = true;
  for (std::size_t next = 0; next < area.size(); ++next) {
    const auto [y, x] = std::div(area[next], width);
    for (const auto& [dx, dy] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
      const auto step = [&, x = x, y = y, dx = dx, dy = dy](Index far) {
        return std::clamp<Index>(y + far * dy, 0, height - 1) * width + std::clamp<Index>(x + far * dx, 0, width - 1);
      };
      if (scan[step(1)] != scan[start]) {
        jumps.push_back(std::abs(scan[step(2)] - scan[start]));
      } else if (!seen[step(1)]) {
        seen[step(1)] = true;
        area.push_back(step(1));
      }
    }
  }
  return area;
}

}  // namespace

void leave_out_borders(Context& context, const Thumbnail& scan, Body& body) {
  const Image<float> coarse = ops::binned(scan, kCoarser);
  std::array<std::vector<Box>, 8> outside;
  parallel_tasks(context, 4, [&](Index number, int /*worker*/) {
    const Side side(coarse, static_cast<int>(number));
    for (const Index way : {0, 1}) outside.at(2 * number + way) = beyond_borders(side, way == 0 ? 1 : -1, scan.shape());
  });
  for (const std::vector<Box>& boxes : outside) {
    for (const Box& box : boxes) body.leave_out(box);
  }
}

void leave_out_blanks(const Thumbnail& scan, Body& body) {
  const auto [width, height, slices] = scan.shape();
  std::vector<bool> seen(scan.size());
  for (const Index corner : {Index{0}, width - 1, scan.size() - width, scan.size() - 1, width / 2, height / 2 * width,
                             height / 2 * width + width - 1, scan.size() - width / 2}) {
    if (seen[corner]) continue;
    std::vector<float> jumps;
    const std::vector<Index> area = flat_area(scan, corner, seen, jumps);
    // A background that the scanner clipped runs smoothly into the rest, and a clipped spot is small.
    if (std::ssize(area) < scan.size() / 200 || std::ssize(area) > scan.size() / 2 || quantile(jumps, 0.25) < 0.1)
      continue;
    for (const Index cell : area)
      body.leave_out({{cell % width - 3, cell % width + 4}, {cell / width - 3, cell / width + 4}});
  }
}

}  // namespace biokern::gel
