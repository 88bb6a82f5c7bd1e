// Putting a label file on the grid of its image.
#include <fmt/format.h>

#include "core/parallel.hpp"
#include "io/formats.hpp"
#include "io/vector3.hpp"

namespace biokern::io {
namespace {

/// An affine map from the grid's indices to the label file's.
struct Mapping {
  Vector3 origin{};
  std::array<Vector3, 3> steps = Placement{}.axes;

  [[nodiscard]] Vector3 operator()(Index x, Index y, Index z) const {
    return origin + static_cast<double>(x) * steps[0] + static_cast<double>(y) * steps[1] +
           static_cast<double>(z) * steps[2];
  }
};

Mapping through_space(const Geometry& grid, const Geometry& labels) {
  const std::array axes{step_along(labels, 0), step_along(labels, 1), step_along(labels, 2)};
  const double volume = dot(axes[0], cross(axes[1], axes[2]));
  const auto to_indices = [&](const Vector3& offset) {
    return (1 / volume) * Vector3{dot(offset, cross(axes[1], axes[2])), dot(offset, cross(axes[2], axes[0])),
                                  dot(offset, cross(axes[0], axes[1]))};
  };
  return {to_indices(grid.placement->origin_mm - labels.placement->origin_mm),
          {to_indices(step_along(grid, 0)), to_indices(step_along(grid, 1)), to_indices(step_along(grid, 2))}};
}

/// Whether `mapping` takes each pixel of `part` to its own pixel of `whole`, up to rounding in the files.
bool lies_on(const Mapping& mapping, Shape part, Shape whole) {
  constexpr double kTolerance = 0.1;
  const std::array sizes{part.x, part.y, part.z};
  for (int axis = 0; axis < 3; ++axis) {
    const Vector3& step = mapping.steps.at(axis);
    const Vector3 rounded{std::round(step[0]), std::round(step[1]), std::round(step[2])};
    const auto reach = static_cast<double>(sizes.at(axis) - 1);
    if (reach > 0 && (length(rounded) != 1 || !(reach * length(step - rounded) <= 2 * kTolerance))) return false;
  }
  const std::array ends{whole.x, whole.y, whole.z};
  for (int corner = 0; corner < 8; ++corner) {
    const Vector3 place =
        mapping((corner & 1) * (part.x - 1), (corner >> 1 & 1) * (part.y - 1), (corner >> 2) * (part.z - 1));
    for (int i = 0; i < 3; ++i) {
      const double nearest = std::clamp(std::round(place.at(i)), 0.0, static_cast<double>(ends.at(i) - 1));
      if (!(std::abs(place.at(i) - nearest) <= kTolerance)) return false;
    }
  }
  return true;
}

std::string described(const Header& header) {
  std::string text = to_string(header.extent());
  if (header.geometry.spacing_mm.x) text += ", spacing " + to_string(header.geometry.spacing_mm);
  if (const auto& placement = header.geometry.placement) {
    text += fmt::format(", origin ({:.5g}), axes ({:.3g}) ({:.3g}) ({:.3g})", fmt::join(placement->origin_mm, " "),
                        fmt::join(placement->axes[0], " "), fmt::join(placement->axes[1], " "),
                        fmt::join(placement->axes[2], " "));
  }
  return text;
}

Image<std::uint8_t> checked_labels(Context& context, const Array& labels) {
  require_volume(labels);
  if (labels.holds<std::uint8_t>()) return labels.image<std::uint8_t>();
  const Image<float> values = to_grey(context, labels);
  Image<std::uint8_t> result(context, values.shape());
  for (Index i = 0; i < values.size(); ++i) {
    // Labels that were saved as scaled integers come back a little off.
    const float label = std::round(values[i]);
    if (label < 0 || label > 255 || std::abs(values[i] - label) > (labels.channels == 3 ? 0 : 0.02F)) {
      refuse_file(labels.source,
                  "holds {}, but labels are whole numbers from 0 to 255; save them as a grey label image",
                  labels.channels == 3 ? "colours" : fmt::format("the value {}", values[i]));
    }
    result[i] = static_cast<std::uint8_t>(label);
  }
  return result;
}

}  // namespace

Image<std::uint8_t> to_labels(Context& context, const Array& labels, const Header& grid, bool resample) {
  Image<std::uint8_t> source = checked_labels(context, labels);
  const Shape shape = grid.extent();
  const bool placed = labels.geometry.placement && grid.geometry.placement;
  const Mapping mapping = placed ? through_space(grid.geometry, labels.geometry) : Mapping{};
  // Slicer and others crop labels to what they mark.
  const bool reordering =
      placed ? lies_on(through_space(labels.geometry, grid.geometry), source.shape(), shape) : source.shape() == shape;
  if (!reordering && !(placed && resample)) {
    refuse_file(labels.source, "its grid ({}) is not that of {} ({}); {}", described(labels), grid.source.string(),
                described(grid),
                placed ? say("add --resample to take the nearest labels") : say("save the labels on the image's grid"));
  }
  source.spacing_mm = grid.geometry.spacing_mm;
  if (!placed) return source;
  if (!reordering)
    context.warn({"labels_resampled", "resample", say("{} was resampled to the image's grid", labels.source.string())});

  Image<std::uint8_t> result(context, shape);
  result.spacing_mm = source.spacing_mm;
  const auto [columns, rows, slices] = source.shape();
  parallel_for(context, shape.y * shape.z, 256,
               [&, last = Vector3{columns - 0.5, rows - 0.5, slices - 0.5}](Range part) {
                 for (Index row = part.begin; row < part.end; ++row) {
                   Vector3 place = mapping(0, row % shape.y, row / shape.y);
                   for (Index x = 0; x < shape.x; ++x, place = place + mapping.steps[0]) {
                     const bool inside = std::min({place[0], place[1], place[2]}) >= -0.5 && place[0] < last[0] &&
                                         place[1] < last[1] && place[2] < last[2];
                     const auto nearest = [&](int axis) { return static_cast<Index>(std::floor(place[axis] + 0.5)); };
                     result[row * shape.x + x] = inside ? source(nearest(0), nearest(1), nearest(2)) : 0;
                   }
                 }
               });
  return result;
}

}  // namespace biokern::io
