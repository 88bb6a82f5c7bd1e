// Getting at a pullback's frames, and at places in them.
#include <cmath>
#include <cstring>
#include <numbers>

#include "core/fail.hpp"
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

Pullback without_drift(Context& context, const Pullback& pullback) {
  if (!pullback.polar || pullback.polar->drift.empty()) return pullback;
  const std::vector<Index>& drift = pullback.polar->drift;
  if (std::ssize(drift) != pullback.shape.z || pullback.bytes.memory == Memory::device) {
    refuse("drift has {} values for {} frames; it needs one for each, and frames outside the GPU", drift.size(),
           pullback.shape.z);
  }
  Pullback steady = pullback;
  steady.read = [&](Index frame, Byte* pixels) {
    copy_frame(context, pullback, frame, pixels);
    const Index width = pullback.shape.x * pullback.channels;
    const Index move = std::clamp(drift[frame] * pullback.channels, -width, width);
    for (Byte* row = pixels; row < pixels + frame_bytes(pullback); row += width) {
      if (move >= 0) {
        std::fill(row, std::shift_right(row, row + width, move), Byte{0});
      } else {
        std::fill(std::shift_left(row, row + width, -move), row + width, Byte{0});
      }
    }
  };
  return steady;
}

Point locate(Shape frame, Point centre, const std::optional<PolarLayout>& polar, double degrees, double radius) {
  if (!polar) {
    const double angle = degrees * std::numbers::pi / 180;
    return {centre.x + radius * std::cos(angle), centre.y + radius * std::sin(angle)};
  }
  const auto rows = static_cast<double>(frame.y);
  // The half row before the first belongs to it, not to the last.
  const double row = (degrees - polar->first_degrees) / (polar->clockwise ? 360 : -360) * rows;
  return {radius - polar->first_sample, row - rows * std::floor((row + 0.5) / rows)};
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
