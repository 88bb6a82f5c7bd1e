// Getting at a pullback's frames, and at places in them.
#include <cmath>
#include <cstring>
#include <numbers>

#include "core/host_copy.hpp"
#include "lumen/job.hpp"

namespace biokern::lumen {

Pullback::Pullback(ImageView<const std::uint8_t> grey) : shape(grey.shape), spacing_mm(grey.spacing_mm), bytes(grey) {}

Pullback::Pullback(ImageView<const Rgb> colour)
    : shape(colour.shape),
      channels(3),
      spacing_mm(colour.spacing_mm),
      bytes(reinterpret_cast<const Byte*>(colour.data), {3 * shape.x, shape.y, shape.z}, {}, colour.memory) {
  bytes.row_stride = 3 * colour.row_stride;
  bytes.slice_stride = 3 * colour.slice_stride;
}

Pullback::Pullback(Shape extent, int channel_count, Reader reader, Spacing spacing)
    : shape(extent), channels(channel_count), spacing_mm(spacing), read(std::move(reader)) {}

void copy_frame(Context& context, const Pullback& pullback, Index frame, Byte* target) {
  if (pullback.read) {
    pullback.read(frame, target);
    return;
  }
  Image<Byte> copy;
  const auto view = on_host(context, pullback.bytes.slice(frame), copy);
  for (Index y = 0; y < view.shape.y; ++y) std::copy_n(view.row(y), view.shape.x, target + y * view.shape.x);
}

const Byte* host_frame(Context& context, const Pullback& pullback, Index frame, Image<Byte>& scratch) {
  if (!pullback.read && pullback.bytes.memory != Memory::device && pullback.bytes.slice(frame).is_dense()) {
    return pullback.bytes.row(0, frame);
  }
  if (scratch.size() == 0) scratch = Image<Byte>(context, {frame_bytes(pullback)});
  copy_frame(context, pullback, frame, scratch.data());
  return scratch.data();
}

Point locate(Shape frame, Point centre, const std::optional<PolarLayout>& polar, double degrees, double radius) {
  if (polar) return Turn::of(*polar, frame).pixel_at(degrees, radius);
  const double angle = degrees * std::numbers::pi / 180;
  return {centre.x + radius * std::cos(angle), centre.y + radius * std::sin(angle)};
}

std::vector<Range> columns_of(const Pullback& pullback, Point centre, double radius) {
  const Shape shape = pullback.shape;
  std::vector<Range> columns(static_cast<std::size_t>(shape.y), Range{0, shape.x});
  // Interpolation reads a pixel further, and filling in an overlay more.
  radius += std::numbers::sqrt2 * (pullback.channels == 1 ? 2 : 3 + kFillReach);
  for (Index y = 0; y < shape.y && !pullback.polar; ++y) {
    const double rise = static_cast<double>(y) - centre.y;
    const double half = std::sqrt(std::max(radius * radius - rise * rise, 0.0));
    const auto column = [&](double x) { return std::clamp<Index>(std::lround(x), 0, shape.x); };
    columns[y] = {column(centre.x - half), column(centre.x + half + 1)};
  }
  return columns;
}

std::vector<Line> lines_of(Shape frame, Point centre, const std::optional<PolarLayout>& polar, int rays, double step) {
  const auto fixed = [](double pixels) {
    return static_cast<std::int32_t>(std::lround(pixels * (1 << kPositionBits)));
  };
  // Half a step of the weights makes their truncation round.
  constexpr double kHalf = 0.5 / kWeightUnit;
  std::vector<Line> lines;
  for (int ray = 0; ray < rays; ++ray) {
    const Point first = locate(frame, centre, polar, 360.0 * ray / rays, 0);
    const Point second = locate(frame, centre, polar, 360.0 * ray / rays, step);
    lines.push_back(
        {fixed(first.x + kHalf), fixed(first.y + kHalf), fixed(second.x - first.x), fixed(second.y - first.y)});
  }
  return lines;
}

}  // namespace biokern::lumen
