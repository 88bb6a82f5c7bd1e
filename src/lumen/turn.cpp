// Polar frames that differ in their depth offset, their seam or their number of A-lines.
#include <cmath>

#include "core/fail.hpp"
#include "lumen/job.hpp"

namespace biokern::lumen {
namespace {

Index value_for(Index frame, const std::vector<Index>& values, Index usual) {
  return values.empty() ? usual : values.at(frame);
}

void check(const Pullback& pullback, const PolarLayout& polar) {
  if (pullback.bytes.memory == Memory::device) refuse("frames with drift, seams or padding must lie outside the GPU");
  const Shape shape = pullback.shape;
  for (const auto& [values, name] :
       {std::pair(&polar.drift, "drift"), {&polar.seam, "seam"}, {&polar.lines, "lines"}}) {
    if (!values->empty() && std::ssize(*values) != shape.z)
      refuse("{} has {} values for {} frames; it needs one for each", name, values->size(), shape.z);
  }
  for (Index frame = 0; frame < shape.z; ++frame) {
    const Index lines = value_for(frame, polar.lines, shape.y);
    const Index seam = value_for(frame, polar.seam, 0);
    if (lines < 2 || lines > shape.y || seam < 0 || seam >= lines)
      refuse("frame {} has {} A-lines in {} rows, with its seam at {}", frame, lines, shape.y, seam);
  }
}

}  // namespace

Turn Turn::of(const PolarLayout& polar, Shape shape) {
  return {polar.first_sample, polar.first_degrees, polar.clockwise ? 360.0 : -360.0, shape.y};
}

Turn Turn::of(const PolarLayout& polar, Shape shape, Index frame) {
  Turn turn = of(polar, shape);
  turn.first_sample += static_cast<double>(value_for(frame, polar.drift, 0));
  turn.rows = value_for(frame, polar.lines, shape.y);
  turn.first_degrees = turn.degrees_of(-static_cast<double>(value_for(frame, polar.seam, 0)));
  return turn;
}

Point Turn::pixel_at(double degrees, double radius) const {
  const auto count = static_cast<double>(rows);
  const double row = (degrees - first_degrees) / sweep * count;
  // The half row before the first belongs to it, not to the last.
  return {radius - first_sample, row - count * std::floor((row + 0.5) / count)};
}

Pullback regular(Context& context, const Pullback& pullback) {
  if (!pullback.polar) return pullback;
  const PolarLayout& polar = *pullback.polar;
  if (polar.drift.empty() && polar.seam.empty() && polar.lines.empty()) return pullback;
  check(pullback, polar);
  Pullback steady = pullback;
  steady.read = [&](Index frame, Byte* pixels) {
    constexpr Index kUnit = 256;
    Image<Byte> scratch;
    const Byte* stored = host_frame(context, pullback, frame, scratch);
    const Index rows = pullback.shape.y;
    const Index lines = value_for(frame, polar.lines, rows);
    const Index width = pullback.shape.x * pullback.channels;
    const Index move = std::clamp(value_for(frame, polar.drift, 0) * pullback.channels, -width, width);
    std::fill_n(pixels, rows * width, Byte{0});
    for (Index y = 0; y < rows; ++y) {
      const Index place = value_for(frame, polar.seam, 0) * kUnit + y * lines * kUnit / rows;
      const auto line = [&](Index k) {
        return stored + (place / kUnit + k) % lines * width + std::max<Index>(-move, 0);
      };
      const auto mix = [share = static_cast<int>(place % kUnit)](int a, int b) {
        return (a * 256 + (b - a) * share + 128) >> 8;
      };
      std::transform(line(0), line(0) + width - std::abs(move), line(1), pixels + y * width + std::max<Index>(move, 0),
                     mix);
    }
  };
  return steady;
}

}  // namespace biokern::lumen
