#include "tumor/measure.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "tumor/energy.hpp"

namespace biokern::tumor {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

/// Sums about the first voxel's intensity, which keeps the variance accurate, in parts that add up side by side.
struct Moments {
  static constexpr Index kParts = 4;
  double origin = 0;
  std::array<double, kParts> sums{};
  std::array<double, kParts> squares{};

  void add(const float* values, Index count) {
    const auto include = [&](Index part, Index i) {
      const double value = values[i] - origin;
      sums[part] += value;
      squares[part] += value * value;
    };
    Index i = 0;
    for (; i + kParts <= count; i += kParts) {
      for (Index part = 0; part < kParts; ++part) include(part, i + part);
    }
    for (; i < count; ++i) include(0, i);
  }
};

/// Adds to one side of a convex hull, whose points arrive by rising y; `side` is -1 on the left and 1 on the right.
void extend_hull(std::vector<SlicePoint>& chain, SlicePoint next, double side) {
  while (chain.size() >= 2) {
    const SlicePoint a = chain[chain.size() - 2];
    const SlicePoint b = chain.back();
    if (side * ((b.x - a.x) * (next.y - a.y) - (next.x - a.x) * (b.y - a.y)) > 0) break;
    chain.pop_back();
  }
  chain.push_back(next);
}

/// Keeps the farthest pair of `hull` if it beats `longest`, a squared length with rows `aspect` apart.
void lengthen_diameter(const std::vector<SlicePoint>& hull, double aspect, double& longest, Measurements& found) {
  for (std::size_t i = 0; i < hull.size(); ++i) {
    for (std::size_t j = i; j < hull.size(); ++j) {
      const double dx = hull[i].x - hull[j].x;
      const double dy = (hull[i].y - hull[j].y) * aspect;
      if (dx * dx + dy * dy <= longest) continue;
      longest = dx * dx + dy * dy;
      found.diameter_from = hull[i];
      found.diameter_to = hull[j];
    }
  }
}

}  // namespace

Measurements measure(ImageView<const float> pixels, const Image<std::uint8_t>& mask, const Box& box) {
  const Shape shape = mask.shape();
  Measurements found;
  Index largest_section = 0;
  double longest = -1;
  Moments moments;
  for (Index z = 0; z < shape.z; ++z) {
    std::vector<SlicePoint> left;
    std::vector<SlicePoint> right;
    const Index before = found.voxels;
    for (Index y = 0; y < shape.y; ++y) {
      const auto find = [&](Index from, int value) {
        const void* at = std::memchr(mask.row(y, z) + from, value, shape.x - from);
        return at != nullptr ? static_cast<const std::uint8_t*>(at) - mask.row(y, z) : shape.x;
      };
      const Index first = find(0, 1);
      if (first == shape.x) continue;
      if (found.voxels == 0) moments.origin = pixels(first, y, z);
      Index last = first;
      Index count = 0;
      Index columns = 0;
      for (Index x = first; x < shape.x; x = find(last + 1, 1)) {
        last = find(x, 0) - 1;
        moments.add(&pixels(x, y, z), last + 1 - x);
        count += last + 1 - x;
        columns += (x + last) * (last + 1 - x) / 2;
      }
      const auto place = [&](Index x) {
        return SlicePoint{static_cast<double>(box.x.begin + x), static_cast<double>(box.y.begin + y), box.z.begin + z};
      };
      extend_hull(left, place(first), -1);
      extend_hull(right, place(last), 1);
      found.voxels += count;
      found.centre[0] += count * box.x.begin + columns;
      found.centre[1] += count * (box.y.begin + y);
      found.centre[2] += count * (box.z.begin + z);
    }
    largest_section = std::max(largest_section, found.voxels - before);
    left.insert(left.end(), right.begin(), right.end());
    lengthen_diameter(left, relative_spacing(pixels.spacing_mm)[1], longest, found);
  }

  const double count = found.voxels > 0 ? static_cast<double>(found.voxels) : kUnknown;
  const double width = pixels.spacing_mm.x.value_or(kUnknown);
  const double height = pixels.spacing_mm.y.value_or(kUnknown);
  const double dx = found.diameter_to.x - found.diameter_from.x;
  const double dy = found.diameter_to.y - found.diameter_from.y;
  for (double& coordinate : found.centre) coordinate /= count;
  found.volume_mm3 = shape.z > 1 ? found.voxels * width * height * pixels.spacing_mm.z.value_or(kUnknown) : kUnknown;
  found.area_mm2 = largest_section * width * height;
  found.diameter = std::hypot(dx, dy);
  found.diameter_mm = std::hypot(dx * width, dy * height);
  const double sum = std::accumulate(moments.sums.begin(), moments.sums.end(), 0.0);
  const double squares = std::accumulate(moments.squares.begin(), moments.squares.end(), 0.0);
  found.mean_intensity = moments.origin + sum / count;
  found.sd_intensity = std::sqrt(std::max(squares - sum * sum / count, 0.0) / count);
  return found;
}

Table to_table(const Result& result) {
  std::vector<Measurements> rows;
  std::vector<Index> numbers;
  for (const Lesion& lesion : result.lesions) {
    rows.push_back(lesion.measurements);
    numbers.push_back(std::ssize(rows));
  }
  Table table;
  table.add("id", numbers);
  table.add("voxels", rows, &Measurements::voxels);
  table.add("volume_mm3", rows, &Measurements::volume_mm3);
  table.add("area_mm2", rows, &Measurements::area_mm2);
  table.add("diameter", rows, &Measurements::diameter);
  table.add("diameter_mm", rows, &Measurements::diameter_mm);
  table.add("diameter_slice", rows, [](const Measurements& row) { return row.diameter_from.z; });
  table.add("mean_intensity", rows, &Measurements::mean_intensity);
  table.add("sd_intensity", rows, &Measurements::sd_intensity);
  for (int axis = 0; axis < 3; ++axis) {
    table.add({"xyz"[axis]}, rows, [&](const Measurements& row) { return row.centre[axis]; });
  }
  return table;
}

}  // namespace biokern::tumor
