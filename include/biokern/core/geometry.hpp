// Grids and their place in space. Indices start at 0 and name pixel centres: x is the column, y the row, z the slice.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace biokern {

using Index = std::int64_t;

/// Pixels along each axis.
struct Shape {
  Index x = 0;
  Index y = 1;
  Index z = 1;

  [[nodiscard]] constexpr Index size() const { return x * y * z; }
  friend constexpr bool operator==(const Shape&, const Shape&) = default;
};

/// The indices from `begin` up to, and without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool contains(Index i) const { return begin <= i && i < end; }
  friend constexpr bool operator==(const Range&, const Range&) = default;
};

struct Box {
  Range x;
  Range y;
  Range z{0, 1};

  [[nodiscard]] static constexpr Box whole(Shape shape) { return {{0, shape.x}, {0, shape.y}, {0, shape.z}}; }
  [[nodiscard]] constexpr Shape shape() const { return {x.size(), y.size(), z.size()}; }
  friend constexpr bool operator==(const Box&, const Box&) = default;
};

/// A position in one slice, in pixels; whole numbers are pixel centres.
struct Point {
  double x = 0;
  double y = 0;

  friend constexpr bool operator==(const Point&, const Point&) = default;
};

/// A position in pixels on slice `z`.
struct SlicePoint {
  double x = 0;
  double y = 0;
  Index z = 0;

  friend constexpr bool operator==(const SlicePoint&, const SlicePoint&) = default;
};

/// Points that straight segments join.
using Line = std::vector<SlicePoint>;

/// A size along and across ultrasound beams, written "61x11" in samples and lines or "1.2x0.9mm".
struct Extent {
  double axial = 0;
  double lateral = 0;
  bool in_mm = false;

  friend constexpr bool operator==(const Extent&, const Extent&) = default;
};

/// Millimetres between pixel centres. An empty value is unknown, which is never taken to mean 1 mm.
struct Spacing {
  std::optional<double> x;
  std::optional<double> y;
  std::optional<double> z;

  /// With the unknown axes taken from `other`.
  [[nodiscard]] constexpr Spacing or_else(const Spacing& other) const {
    return {x ? x : other.x, y ? y : other.y, z ? z : other.z};
  }
  friend bool operator==(const Spacing&, const Spacing&) = default;
};

using Vector3 = std::array<double, 3>;

/// Where a grid lies in the patient, in DICOM's coordinates: x to the left, y to the back, z to the head.
struct Placement {
  /// The centre of pixel (0, 0, 0).
  Vector3 origin_mm{};
  /// Unit vectors along which the x, y and z indices grow.
  std::array<Vector3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
};

struct Geometry {
  Spacing spacing_mm;
  /// Empty for pictures and plain arrays.
  std::optional<Placement> placement;
};

/// A closed surface; triangles wind anticlockwise when seen from outside.
struct Mesh {
  std::vector<std::array<float, 3>> vertices_mm;
  std::vector<std::array<std::uint32_t, 3>> triangles;
};

/// "512x512", or "512x512x44" with several slices.
[[nodiscard]] std::string to_string(Shape shape);
/// "40:55".
[[nodiscard]] std::string to_string(Range range);
/// "x=120:180,y=200:260,z=40:55".
[[nodiscard]] std::string to_string(const Box& box);
/// "x=0.74,y=0.74,z=1.6", without the unknown axes.
[[nodiscard]] std::string to_string(const Spacing& spacing);

/// The inverses of `to_string`; a box without z lies on slice 0. They throw InvalidInput.
[[nodiscard]] Range parse_range(std::string_view text);
[[nodiscard]] Box parse_box(std::string_view text);
[[nodiscard]] Spacing parse_spacing(std::string_view text);

/// Throws InvalidInput unless `box` holds a pixel and lies inside an image of `shape`.
void require_inside(const Box& box, Shape shape, std::string_view name = "box");

}  // namespace biokern
