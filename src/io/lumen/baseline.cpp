// An earlier result folder, back as a result.
#include <cmath>
#include <numbers>

#include "biokern/io/lumen.hpp"
#include "io/lumen/schemas.hpp"
#include "io/sheet.hpp"
#include "lumen/summary.hpp"

namespace biokern::io {
namespace {

using lumen::kRays;

void read_frames(const Path& path, lumen::Result& result) {
  std::vector<double> positions_mm;
  for (const SheetRow& row : read_sheet(path, {"area_mm2", "position_mm", "excluded", "reasons"})) {
    const std::string reasons = row.text("reasons");
    // The first format has no `in_summary`.
    const bool counts = row.required_number("excluded") == 0 && reasons.find("not_oct") == std::string::npos &&
                        reasons.find("guide_catheter") == std::string::npos;
    result.frames.push_back({.area_mm2 = row.required_number("area_mm2"),
                             .excluded = row.number_in("in_summary").value_or(counts ? 1 : 0) == 0});
    if (const auto position_mm = row.number_in("position_mm")) positions_mm.push_back(*position_mm);
  }
  if (result.frames.size() < 2) refuse_file(path, "has fewer than two frames");
  if (positions_mm.empty()) return;
  if (positions_mm.size() != result.frames.size() || !std::ranges::is_sorted(positions_mm))
    refuse_file(path, "has lost the order of its frames, or some of their positions");
  lumen::place_frames(result.frames, positions_mm);
  result.settings.frame_pitch_mm =
      (positions_mm.back() - positions_mm.front()) / static_cast<double>(positions_mm.size() - 1);
}

/// Polar contours do not say how deep their first column lies, but only one depth gives the frame's area.
double depth_offset(std::span<const double> columns, double area) {
  double mean = 0;
  double product = 0;
  for (int ray = 0; ray < kRays; ++ray) {
    mean += columns[ray] / kRays;
    product += columns[ray] * columns[(ray + 1) % kRays] / kRays;
  }
  const double wanted = 2 * area / (kRays * std::sin(2 * std::numbers::pi / kRays));
  return std::sqrt(std::max(mean * mean - product + wanted, 0.0)) - mean;
}

Image<float> radii_of(const Json& document, std::span<const lumen::Frame> frames) {
  const Json& contours = document.at("frames");
  if (contours.size() != frames.size()) refuse("has {} frames, but frames.csv has {}", contours.size(), frames.size());
  const double pixel_mm = document.at("pixel_size_mm");
  const bool is_polar = document.at("polar");
  Image<float> radii_mm({kRays, std::ssize(frames)});
  for (Index frame = 0; frame < std::ssize(frames); ++frame) {
    const std::vector<double> x = contours.at(frame).at("x");
    const std::vector<double> y = contours.at(frame).at("y");
    if (x.size() != kRays || y.size() != kRays) refuse("frame {} does not have {} points", frame, kRays);
    const double offset = is_polar ? depth_offset(x, frames[frame].area_mm2 / (pixel_mm * pixel_mm)) : 0;
    for (int ray = 0; ray < kRays; ++ray) {
      const double radius = is_polar ? x[ray] + offset : std::hypot(x[ray] - x[kRays / 4], y[ray] - y[0]);
      if (!(radius * pixel_mm > 0 && radius * pixel_mm < 100)) refuse("frame {} is no outline of a lumen", frame);
      radii_mm(ray, frame) = static_cast<float>(radius * pixel_mm);
    }
  }
  return radii_mm;
}

}  // namespace

lumen::Result read_lumen_baseline(const Path& folder, int max_nesting) {
  if (!exists(folder / "frames.csv") || !exists(folder / "contours.json"))
    refuse_file(folder, "is no result of biokern lumen: it needs frames.csv and contours.json");
  lumen::Result result;
  read_frames(folder / "frames.csv", result);
  result.radii_mm = read_document(
      folder / "contours.json", kContours, [&](const Json& document) { return radii_of(document, result.frames); },
      max_nesting);
  return result;
}

}  // namespace biokern::io
