// Between a grid's indices and the patient's millimetres.
#pragma once

#include <cmath>

#include "biokern/tumor.hpp"

namespace biokern::tumor {

/// An affine map.
struct Transform {
  Vector3 origin{};
  /// Where a step along each axis leads.
  std::array<Vector3, 3> steps = Placement{}.axes;

  [[nodiscard]] Vector3 operator()(const Vector3& p) const {
    Vector3 result = origin;
    for (int i = 0; i < 3; ++i) result[i] += p[0] * steps[0][i] + p[1] * steps[1][i] + p[2] * steps[2][i];
    return result;
  }
  [[nodiscard]] Transform inverse() const;
  /// `first`, and then this.
  [[nodiscard]] Transform after(const Transform& first) const;
};

/// From indices to millimetres. An unknown spacing counts as 1, and an unknown placement as the patient's own axes.
[[nodiscard]] Transform to_patient(const Spacing& spacing_mm, const std::optional<Placement>& placement);
[[nodiscard]] inline Transform to_patient(const Scan& scan) {
  return to_patient(scan.pixels.spacing_mm, scan.placement);
}

/// From the indices of one scan to those of another. Throws InvalidInput unless both are placed, or have one shape.
[[nodiscard]] Transform between(const Scan& from, const Scan& to);

[[nodiscard]] inline std::array<Index, 3> sizes_of(Shape shape) { return {shape.x, shape.y, shape.z}; }
[[nodiscard]] inline std::array<Range, 3> ranges_of(const Box& box) { return {box.x, box.y, box.z}; }
[[nodiscard]] inline double distance(const Vector3& a, const Vector3& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

/// Whether `p` lies within a voxel of the grid.
[[nodiscard]] inline bool covers(Shape shape, const Vector3& p) {
  const std::array sizes = sizes_of(shape);
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int i) { return p[i] >= -0.5 && p[i] <= sizes[i] - 0.5; });
}

/// A box with corners anywhere.
struct Span {
  Vector3 low{};
  Vector3 high{};

  /// The outer faces of the box's voxels.
  [[nodiscard]] static Span of(const Box& box);
  [[nodiscard]] Vector3 middle() const {
    return {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2};
  }
  /// The least that holds this one after `transform`.
  [[nodiscard]] Span moved(const Transform& transform) const;
  /// With `share` of its width, and `extra`, added on each side.
  [[nodiscard]] Span widened(double share, const Vector3& extra = {}) const;
  /// The voxels of a grid that it reaches into; a range is empty if it lies beside the grid.
  [[nodiscard]] Box voxels(Shape shape) const;
};

/// Trilinear, in host memory; the border repeats.
[[nodiscard]] float value_at(ImageView<const float> image, const Vector3& p);

}  // namespace biokern::tumor
