#include "tumor/space.hpp"

#include "core/fail.hpp"

namespace biokern::tumor {

Transform Transform::inverse() const {
  const auto cofactor = [&](int i, int j) {
    const Vector3& a = steps[(i + 1) % 3];
    const Vector3& b = steps[(i + 2) % 3];
    return a[(j + 1) % 3] * b[(j + 2) % 3] - a[(j + 2) % 3] * b[(j + 1) % 3];
  };
  const double volume = steps[0][0] * cofactor(0, 0) + steps[0][1] * cofactor(0, 1) + steps[0][2] * cofactor(0, 2);
  if (!std::isnormal(volume)) refuse("the scan's axes lie in one plane; its header is damaged");
  Transform result;
  for (int i = 0; i < 9; ++i) result.steps[i / 3][i % 3] = cofactor(i % 3, i / 3) / volume;
  result.origin = result({-origin[0], -origin[1], -origin[2]});
  return result;
}

Transform Transform::after(const Transform& first) const {
  const Transform linear{{}, steps};
  return {(*this)(first.origin), {linear(first.steps[0]), linear(first.steps[1]), linear(first.steps[2])}};
}

Transform to_patient(const Spacing& spacing_mm, const std::optional<Placement>& placement) {
  const Placement place = placement.value_or(Placement{});
  const Vector3 lengths{spacing_mm.x.value_or(1), spacing_mm.y.value_or(1), spacing_mm.z.value_or(1)};
  Transform result{place.origin_mm, place.axes};
  for (int i = 0; i < 9; ++i) result.steps[i / 3][i % 3] *= lengths[i / 3];
  return result;
}

Transform between(const Scan& from, const Scan& to) {
  if (from.placement && to.placement) return to_patient(to).inverse().after(to_patient(from));
  require_same_shape(to.pixels.shape, "a channel without patient coordinates", from.pixels.shape, "the image");
  return {};
}

Span Span::of(const Box& box) {
  return {{box.x.begin - 0.5, box.y.begin - 0.5, box.z.begin - 0.5},
          {box.x.end - 0.5, box.y.end - 0.5, box.z.end - 0.5}};
}

Span Span::moved(const Transform& transform) const {
  Span result{transform(low), transform(low)};
  for (int corner = 1; corner < 8; ++corner) {
    const auto side = [&](int axis) { return (corner >> axis & 1) != 0 ? high[axis] : low[axis]; };
    const Vector3 p = transform({side(0), side(1), side(2)});
    for (int i = 0; i < 3; ++i) {
      result.low[i] = std::min(result.low[i], p[i]);
      result.high[i] = std::max(result.high[i], p[i]);
    }
  }
  return result;
}

Span Span::widened(double share, const Vector3& extra) const {
  Span result;
  for (int i = 0; i < 3; ++i) {
    const double margin = share * (high[i] - low[i]) + extra[i];
    result.low[i] = low[i] - margin;
    result.high[i] = high[i] + margin;
  }
  return result;
}

Box Span::voxels(Shape shape) const {
  // Files round their coordinates, so a face that nearly meets a voxel's leaves that voxel out.
  constexpr double kSlack = 1e-3;
  const auto range = [&](int axis, Index size) {
    if (std::isnan(low[axis]) || std::isnan(high[axis])) refuse("a box is too large to place; check its numbers");
    const auto bounded = [&](double i) { return static_cast<Index>(std::clamp(i, 0.0, static_cast<double>(size))); };
    const double first = std::floor(low[axis] + 0.5 + kSlack);
    return Range{bounded(first), bounded(std::max(first + 1, std::ceil(high[axis] + 0.5 - kSlack)))};
  };
  return {range(0, shape.x), range(1, shape.y), range(2, shape.z)};
}

float value_at(ImageView<const float> image, const Vector3& p) {
  const std::array sizes = sizes_of(image.shape);
  const std::array strides{Index{1}, image.row_stride, image.slice_stride};
  const float* first = image.data;
  std::array<Index, 3> next{};
  std::array<float, 3> share{};
  for (int i = 0; i < 3; ++i) {
    const double place = std::clamp(p[i], 0.0, static_cast<double>(sizes[i] - 1));
    const auto index = static_cast<Index>(place);
    first += index * strides[i];
    next[i] = index + 1 < sizes[i] ? strides[i] : 0;
    share[i] = static_cast<float>(place - static_cast<double>(index));
  }
  const auto mix = [&](int axis, float a, float b) { return a + (b - a) * share[axis]; };
  const auto row = [&](const float* at) { return mix(0, at[0], at[next[0]]); };
  const auto slice = [&](const float* at) { return mix(1, row(at), row(at + next[1])); };
  return mix(2, slice(first), slice(first + next[2]));
}

}  // namespace biokern::tumor
