// A box with its axes in the patient's order and direction, so that results do not depend on how a scan is stored.
#pragma once

#include "maxflow/neighbours.hpp"
#include "tumor/space.hpp"

namespace biokern::tumor {

using Voxel = std::array<Index, 3>;

/// For each of the grid's axes, the patient's that it follows most closely.
[[nodiscard]] std::array<int, 3> patient_axes(const std::optional<Placement>& placement);

class Frame {
 public:
  /// The axes as they are stored.
  explicit Frame(Shape stored) : sizes_(sizes_of(stored)) {}

  /// With the patient's axial plane as its slices. A box that is one slice thick keeps that slice.
  [[nodiscard]] static Frame axial(Shape stored, const std::optional<Placement>& placement);
  /// The same, unless the scan has thick slices in another plane.
  [[nodiscard]] static Frame acquired(Shape stored, const Spacing& spacing_mm,
                                      const std::optional<Placement>& placement);

  [[nodiscard]] bool is_stored() const { return axes_ == std::array{0, 1, 2} && reversed_ == std::array<bool, 3>{}; }
  /// The stored axis that the slices are square to.
  [[nodiscard]] int normal() const { return axes_[2]; }
  [[nodiscard]] Shape shape() const { return {sizes_[axes_[0]], sizes_[axes_[1]], sizes_[axes_[2]]}; }
  [[nodiscard]] Spacing turned(const Spacing& stored) const;

  template <class T>
  [[nodiscard]] std::array<T, 3> turned(const std::array<T, 3>& stored) const {
    std::array<T, 3> p{};
    for (int i = 0; i < 3; ++i) p[i] = along(i, stored[axes_[i]]);
    return p;
  }
  template <class T>
  [[nodiscard]] std::array<T, 3> restored(const std::array<T, 3>& p) const {
    std::array<T, 3> stored{};
    for (int i = 0; i < 3; ++i) stored[axes_[i]] = along(i, p[i]);
    return stored;
  }

  /// These two take host pixels, and share them if no axis changes.
  template <class T>
  [[nodiscard]] Image<T> turned(Context& context, const Image<T>& stored) const {
    Image<T> image = is_stored() ? Image<T>(stored.storage(), shape(), stored.memory())
                                 : Image<T>(context, shape(), stored.memory());
    image.spacing_mm = turned(stored.spacing_mm);
    for_each_moved([to = image.data(), from = stored.data()](Index i, Index at) { to[i] = from[at]; });
    return image;
  }
  template <class T>
  [[nodiscard]] Image<T> restored(const Image<T>& image) const {
    Image<T> stored =
        is_stored() ? Image<T>(image.storage(), shape(), image.memory()) : Image<T>({sizes_[0], sizes_[1], sizes_[2]});
    for_each_moved([to = stored.data(), from = image.data()](Index i, Index at) { to[at] = from[i]; });
    return stored;
  }

 private:
  Frame(Shape stored, const std::optional<Placement>& placement, int normal);

  template <class T>
  [[nodiscard]] T along(int axis, T index) const {
    return reversed_[axis] ? static_cast<T>(sizes_[axes_[axis]] - 1) - index : index;
  }

  /// With each voxel's index in the frame, and as stored.
  template <class Visit>
  void for_each_moved(Visit visit) const {
    if (is_stored()) return;
    const auto offset = [&](const Voxel& p) {
      const auto [x, y, z] = restored(p);
      return (z * sizes_[1] + y) * sizes_[0] + x;
    };
    const Shape size = shape();
    const Index step = offset({1, 0, 0}) - offset({0, 0, 0});
    for (Index row = 0; row < size.y * size.z; ++row) {
      const Index first = offset({0, row % size.y, row / size.y});
      for (Index x = 0; x < size.x; ++x) visit(row * size.x + x, first + x * step);
    }
  }

  std::array<Index, 3> sizes_;
  /// For each of the frame's axes, the stored one, and whether that runs the other way.
  std::array<int, 3> axes_{0, 1, 2};
  std::array<bool, 3> reversed_{};
};

}  // namespace biokern::tumor
