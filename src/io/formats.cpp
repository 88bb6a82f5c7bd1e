#include "io/formats.hpp"

#include <fmt/format.h>

#include "io/vector3.hpp"

namespace biokern::io {

Index volume_rank(const Header& header) { return header.shape.size() == 3 && !header.volume_kind.empty() ? 2 : 3; }

void check_size(const Header& header, const ReadOptions& options) {
  double pixels = 1;
  for (const Index size : header.shape) {
    if (size <= 0) refuse_file(header.source, "its shape {} holds no values", shape_text(header.shape));
    pixels *= static_cast<double>(size);
  }
  if (pixels > static_cast<double>(options.max_pixels)) {
    refuse_file(header.source,
                "its header promises {} pixels, above the limit of {}; if that is real, raise --max-pixels",
                shape_text(header.shape), options.max_pixels);
  }
}

Array allocate_array(Context& context, const Header& header, const ReadOptions& options) {
  check_size(header, options);
  return {header, context.allocate(header.bytes())};
}

std::string shape_text(const std::vector<Index>& shape) {
  return shape.empty() ? "1" : fmt::to_string(fmt::join(shape, "x"));
}

std::string listing(const std::vector<std::string>& names, std::size_t most) {
  const std::string shown = fmt::to_string(fmt::join(std::span(names).first(std::min(most, names.size())), ", "));
  return names.size() > most ? fmt::format("{} and {} more", shown, names.size() - most) : shown;
}

std::vector<Index> full_shape(const Header& header) {
  std::vector<Index> shape = header.shape;
  if (header.channels > 1) shape.push_back(header.channels);
  return shape;
}

std::optional<double> spacing_from_dpi(double dpi) {
  // Formats that count whole pixels to the centimetre store those defaults as 71.1 and 96.5.
  if (!(dpi > 1) || !std::isfinite(dpi) || std::abs(dpi - 72) < 1 || std::abs(dpi - 96) < 1) return std::nullopt;
  return 25.4 / dpi;
}

std::optional<double>& spacing_along(Spacing& spacing, int axis) {
  return axis == 0 ? spacing.x : axis == 1 ? spacing.y : spacing.z;
}

Vector3 step_along(const Geometry& geometry, int axis) {
  Spacing spacing = geometry.spacing_mm;
  return spacing_along(spacing, axis).value_or(1) * geometry.placement.value_or(Placement{}).axes.at(axis);
}

void set_step(Geometry& geometry, int axis, const Vector3& step_mm) {
  if (!geometry.placement) geometry.placement.emplace();
  const double size = length(step_mm);
  if (!(size > 0) || !std::isfinite(size)) return;
  spacing_along(geometry.spacing_mm, axis) = size;
  geometry.placement->axes.at(axis) = (1 / size) * step_mm;
}

}  // namespace biokern::io
