#include "report/lumen.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "report/lumen_figures.hpp"

namespace biokern::report {
namespace {

constexpr Index kSectionSize = FrameViews::kSide;
constexpr Index kCutWidth = 640;
/// Where the scale bar starts.
constexpr Point kBar{10, kSectionSize - 10};
constexpr double kRadians = std::numbers::pi / 180;

Rgb colour_of(const lumen::Frame& frame) {
  return !frame.in_summary() ? Rgb{170, 170, 170} : frame.flagged() ? kFlagged : kSkyBlue;
}

/// Where a signed distance from the axis falls among `size` pixels across the field.
double to_pixel(const lumen::Result& result, double mm, Index size) {
  return (mm / result.field_radius_mm + 1) * static_cast<double>(size) / 2 - 0.5;
}

std::string caption_of(const lumen::Result& result, Index i) {
  const lumen::Frame& frame = result.frames[i];
  return fmt::format("Frame {}: {:.2f} mm²{}{}{}", i, frame.area_mm2, frame.in_summary() ? "" : ", not counted",
                     !frame.doubts.any() ? ""
                     : frame.accepted    ? ", accepted: "
                                         : ", flagged: ",
                     to_string(frame.doubts));
}

/// `columns` has one for each frame.
Picture finish_cut(const Picture& columns, const lumen::Result& result, int degrees) {
  Picture cut = resize(columns, kCutWidth, kSectionSize);
  const double width = static_cast<double>(kCutWidth) / static_cast<double>(result.shape.z);
  for (const int side : {0, 1}) {
    const auto wall = [&](Index i) {
      const double radius = result.radii_mm((degrees + 180 * side) % lumen::kRays, i);
      return Point{(static_cast<double>(i) + 0.5) * width - 0.5,
                   to_pixel(result, side == 0 ? -radius : radius, kSectionSize)};
    };
    for (Index i = 1; i < result.shape.z; ++i) {
      const Point middle{(wall(i - 1).x + wall(i).x) / 2, (wall(i - 1).y + wall(i).y) / 2};
      draw_line(cut, wall(i - 1), middle, colour_of(result.frames[i - 1]), 1.5);
      draw_line(cut, middle, wall(i), colour_of(result.frames[i]), 1.5);
    }
  }
  if (result.summary.minimum) {
    const double x = (static_cast<double>(result.summary.minimum->frame) + 0.5) * width - 0.5;
    draw_line(cut, {x, 0}, {x, kSectionSize}, kWhite);
  }
  return cut;
}

/// The contour, a bar of 1 mm, and a diamond around each strut.
std::vector<Outline> outlines_of(const lumen::Result& result, const FrameViews& views, Index frame) {
  std::vector<Point> contour(lumen::kRays);
  for (int ray = 0; ray < lumen::kRays; ++ray) {
    const Point unit = lumen::directions()[ray];
    contour[ray] = views.on_section({unit.x * result.radii_mm(ray, frame), unit.y * result.radii_mm(ray, frame)});
  }
  std::vector<Outline> outlines{
      {contour, colour_of(result.frames[frame])},
      {{kBar, {kBar.x + views.on_section({1, 0}).x - views.on_section({}).x, kBar.y}}, kWhite}};
  if (!result.stent) return outlines;
  for (const lumen::Strut& strut : std::ranges::equal_range(result.stent->struts, frame, {}, &lumen::Strut::frame)) {
    const double angle = strut.degrees * kRadians;
    const auto [x, y] = views.on_section({strut.radius_mm * std::cos(angle), strut.radius_mm * std::sin(angle)});
    outlines.push_back({{{x - 7, y}, {x, y - 7}, {x + 7, y}, {x, y + 7}}, strut.malapposed ? kVermilion : kGreen});
  }
  return outlines;
}

}  // namespace

Picture add_pullback(Page& page, Context& context, const lumen::Pullback& pullback, const lumen::Result& result,
                     const std::optional<lumen::Comparison>& comparison, FrameViews views) {
  const Index narrowest = result.summary.minimum.value_or(lumen::Site{}).frame;
  Picture overlay({kSectionSize + kCutWidth, kSectionSize});
  paste(overlay, views.complete(context, pullback, result, narrowest), 0, 0);
  std::vector<Slide> slides;
  std::size_t first = 0;
  for (Index frame = 0; frame < result.shape.z; ++frame) {
    if (frame == narrowest) first = slides.size();
    if (std::string& picture = views.slides[frame]; !picture.empty())
      slides.push_back({std::move(picture), caption_of(result, frame), outlines_of(result, views, frame)});
  }
  for (const auto& [corners, colour] : slides[first].outlines) draw_polygon(overlay, corners, colour, 1.8);
  draw_text(overlay, {kBar.x, kBar.y - 20}, "1 mm", kWhite, 15);
  const Picture cut = finish_cut(views.columns, result, views.cut_degrees);
  paste(overlay, cut, kSectionSize, 0);
  draw_text(overlay, {10, 8}, caption_of(result, narrowest), kWhite);

  add_summary(page, result);
  if (result.stent) add_stent(page, result, *result.stent);
  if (comparison) add_comparison(page, result, *comparison);
  page.heading("Along the vessel");
  page.pictures({{cut, fmt::format("The cut at {}°, with the first frame on the left and a white line at the minimum. "
                                   "Flagged frames are pink, and those outside the summary grey.",
                                   views.cut_degrees)}});
  page.heading("Frames");
  page.note("The white bar is 1 mm long.");
  page.slider(slides, first, kSectionSize);
  page.table(lumen::to_table(result));
  return overlay;
}

}  // namespace biokern::report
