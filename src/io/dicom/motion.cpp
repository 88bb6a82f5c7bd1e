// How a pullback's catheter moved and turned (PS3.3, C.8.27).
#include <cmath>

#include "io/dicom/stack.hpp"

namespace biokern::io::dicom {
namespace {

/// Each frame's distance from the first, as the file measured it; empty unless the catheter went one way.
std::vector<double> measured_positions(const Stack& stack) {
  std::vector<double> positions{0};
  double signed_sum = 0;
  for (const Slice& slice : std::span(stack.slices).subspan(1)) {
    if (!slice.frame->step_mm) return {};
    signed_sum += *slice.frame->step_mm;
    positions.push_back(positions.back() + std::abs(*slice.frame->step_mm));
  }
  return positions.back() > 0 && std::abs(signed_sum) > 0.999 * positions.back() ? positions : std::vector<double>();
}

/// The same from a motor's speed, and the frames' own times if those tell them apart.
std::vector<double> driven_positions(const Stack& stack) {
  const Drive& drive = stack.slices[0].instance->drive;
  const auto is_untimed = [](const Slice& a, const Slice& b) {
    return !a.frame->time_s || !(a.frame->time_s < b.frame->time_s);
  };
  const bool is_timed = std::ranges::adjacent_find(stack.slices, is_untimed) == stack.slices.end();
  if (!drive.speed_mm_per_s || (!is_timed && !drive.period_s)) return {};
  std::vector<double> positions(stack.slices.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    positions[i] = *drive.speed_mm_per_s * (is_timed ? *stack.slices[i].frame->time_s - *stack.slices[0].frame->time_s
                                                     : *drive.period_s * static_cast<double>(i));
  }
  // Some exports state the time for playing a frame. A catheter as fast as OCT's takes 100 frames a second or more.
  const double period_s = positions.back() / *drive.speed_mm_per_s / static_cast<double>(positions.size() - 1);
  constexpr double kFastestUltrasound = 10;
  return *drive.speed_mm_per_s >= kFastestUltrasound && period_s > 1.0 / 55 ? std::vector<double>() : positions;
}

}  // namespace

void add_motion(const Stack& stack, Header& header) {
  const Index count = std::ssize(stack.slices);
  if (count < 2 || header.geometry.placement) return;
  const Drive& drive = stack.slices[0].instance->drive;
  const double first = drive.first_frame.value_or(1);
  const double last = drive.last_frame.value_or(static_cast<double>(count));
  if (first >= 1 && first < last && last <= static_cast<double>(count) && last - first + 1 < static_cast<double>(count))
    header.motion.frames = Range{std::llround(first) - 1, std::llround(last)};

  std::vector<double> positions = measured_positions(stack);
  if (positions.empty() && !header.geometry.spacing_mm.z) positions = driven_positions(stack);
  if (positions.empty()) return;
  const double mean = positions.back() / static_cast<double>(count - 1);
  header.geometry.spacing_mm.z = mean;
  // Times are often rounded to a millisecond, which is a fifth of a frame.
  for (Index i = 0; i < count; ++i) {
    if (std::abs(positions[i] - mean * static_cast<double>(i)) <= 0.25 * mean) continue;
    header.motion.positions_mm = std::move(positions);
    return;
  }
}

void add_polar_frames(const Stack& stack, Header& header) {
  PolarScan& scan = *header.polar;
  const Index rows = header.extent().y;
  for (const Slice& slice : stack.slices) {
    const Frame& frame = *slice.frame;
    if (frame.seam >= rows - frame.padded_lines) {
      refuse_file(header.source, "frame {} has {} A-lines, {} of them padding, and its seam at {}; export it again",
                  scan.lines.size(), rows, frame.padded_lines, frame.seam);
    }
    scan.depth_offset.push_back(frame.depth_offset);
    scan.seam.push_back(frame.seam);
    scan.lines.push_back(rows - frame.padded_lines);
  }
  if (std::ranges::max(scan.seam) == 0) scan.seam.clear();
  if (std::ranges::min(scan.lines) == rows) scan.lines.clear();
  header.geometry.spacing_mm.x = header.geometry.spacing_mm.y = std::nullopt;
}

}  // namespace biokern::io::dicom
