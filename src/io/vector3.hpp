// Arithmetic on points and directions in patient space.
#pragma once

#include <cmath>

#include "biokern/core/geometry.hpp"

namespace biokern::io {

[[nodiscard]] inline Vector3 operator+(const Vector3& a, const Vector3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
[[nodiscard]] inline Vector3 operator*(double factor, const Vector3& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}
[[nodiscard]] inline Vector3 operator-(const Vector3& a, const Vector3& b) { return a + -1 * b; }
[[nodiscard]] inline double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
[[nodiscard]] inline double length(const Vector3& a) { return std::sqrt(dot(a, a)); }
[[nodiscard]] inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

}  // namespace biokern::io
