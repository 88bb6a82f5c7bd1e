#include "tumor/frame.hpp"

namespace biokern::tumor {

std::array<int, 3> patient_axes(const std::optional<Placement>& placement) {
  std::array order{0, 1, 2};
  if (!placement) return order;
  const auto fit = [&](const std::array<int, 3>& chosen) {
    const auto& axes = placement->axes;
    return std::abs(axes[0][chosen[0]]) + std::abs(axes[1][chosen[1]]) + std::abs(axes[2][chosen[2]]);
  };
  std::array best = order;
  while (std::ranges::next_permutation(order).found) {
    if (fit(order) > fit(best)) best = order;
  }
  return best;
}

Frame::Frame(Shape stored, const std::optional<Placement>& placement, int normal) : Frame(stored) {
  const std::array follows = patient_axes(placement);
  axes_ = {(normal + 1) % 3, (normal + 2) % 3, normal};
  if (follows[axes_[0]] > follows[axes_[1]]) std::swap(axes_[0], axes_[1]);
  for (int i = 0; i < 3; ++i)
    reversed_[i] = placement && sizes_[axes_[i]] > 1 && placement->axes[axes_[i]][follows[axes_[i]]] < 0;
}

Frame Frame::axial(Shape stored, const std::optional<Placement>& placement) {
  const std::array follows = patient_axes(placement);
  const auto upright = static_cast<int>(std::ranges::find(follows, 2) - follows.begin());
  return {stored, placement, stored.z == 1 ? 2 : stored.y == 1 ? 1 : stored.x == 1 ? 0 : upright};
}

Frame Frame::acquired(Shape stored, const Spacing& spacing_mm, const std::optional<Placement>& placement) {
  constexpr double kThick = 1.3;
  const Vector3 steps = relative_spacing(spacing_mm);
  for (int axis = 0; axis < 3 && std::ranges::min(sizes_of(stored)) > 1; ++axis) {
    if (steps[axis] > kThick * std::max(steps[(axis + 1) % 3], steps[(axis + 2) % 3])) return {stored, placement, axis};
  }
  return axial(stored, placement);
}

Spacing Frame::turned(const Spacing& stored) const {
  const std::array lengths{stored.x, stored.y, stored.z};
  return {lengths[axes_[0]], lengths[axes_[1]], lengths[axes_[2]]};
}

}  // namespace biokern::tumor
