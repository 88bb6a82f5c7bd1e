#include "report/lumen.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <numbers>

#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "report/lumen_figures.hpp"

namespace biokern::report {
namespace {

constexpr Index kSectionSize = 440;
constexpr Index kCutWidth = 640;
constexpr Index kMostSlides = 300;
/// Where the scale bar starts.
constexpr Point kBar{10, kSectionSize - 10};
constexpr double kRadians = std::numbers::pi / 180;

Rgb colour_of(const lumen::Frame& frame) {
  return !frame.in_summary() ? Rgb{170, 170, 170} : frame.flagged() ? kFlagged : kSkyBlue;
}

Rgb in_colour(Rgb pixel) { return pixel; }
Rgb in_colour(std::uint8_t grey) { return {grey, grey, grey}; }

template <class Pixel>
Pixel pixel_near(ImageView<const Pixel> pixels, Point place) {
  const Index x = std::lround(place.x);
  const Index y = std::lround(place.y);
  return x >= 0 && y >= 0 && x < pixels.shape.x && y < pixels.shape.y ? pixels(x, y) : Pixel{};
}

/// Where a signed distance from the axis falls among `size` pixels across the field, and the reverse.
double to_pixel(const lumen::Result& result, double mm, Index size) {
  return (mm / result.field_radius_mm + 1) * static_cast<double>(size) / 2 - 0.5;
}
double to_mm(const lumen::Result& result, Index pixel, Index size) {
  return (static_cast<double>(2 * pixel + 1) / static_cast<double>(size) - 1) * result.field_radius_mm;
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

/// The field around the catheter in frames that are not polar. The mean of four pixels is smooth enough, and several
/// times as quick as a filter over hundreds of frames.
template <class Pixel>
void shrink(ImageView<const Pixel> pixels, const lumen::Result& result, Point centre, Image<Pixel>& section) {
  constexpr Index kChannels = sizeof(Pixel);
  const auto sources = [&](double middle, Index count) {
    std::array<int, 2 * kSectionSize> indices{};
    for (Index half = 0; half < 2 * kSectionSize; ++half) {
      const double place = middle + to_mm(result, half, 2 * kSectionSize) / result.settings.pixel_size_mm.value_or(1);
      indices[half] = static_cast<int>(std::clamp<Index>(std::lrint(place), 0, count - 1));
    }
    return indices;
  };
  const auto columns = sources(centre.x, pixels.shape.x);
  const auto rows = sources(centre.y, pixels.shape.y);
  // A colour's three sums and a spare one make one word, so all are added at once.
  using Word = std::conditional_t<kChannels == 1, std::uint16_t, std::uint64_t>;
  std::vector<std::uint16_t> sums(kChannels * pixels.shape.x + 1);
  std::array<std::uint16_t, kChannels * kSectionSize + 1> totals{};
  for (Index y = 0; y < kSectionSize; ++y) {
    const auto* upper = reinterpret_cast<const std::uint8_t*>(pixels.row(rows[2 * y]));
    const auto* lower = reinterpret_cast<const std::uint8_t*>(pixels.row(rows[2 * y + 1]));
    std::transform(upper, upper + kChannels * pixels.shape.x, lower, sums.begin(),
                   [](int a, int b) { return a + b + 1; });
    const auto word = [&, first = sums.data()](Index half) {
      Word channels = 0;
      std::memcpy(&channels, first + kChannels * columns[half], sizeof channels);
      return channels;
    };
    for (Index x = 0; x < kSectionSize; ++x) {
      const Word total = word(2 * x) + word(2 * x + 1);
      std::memcpy(&totals[kChannels * x], &total, sizeof total);
    }
    std::transform(totals.begin(), totals.end() - 1, reinterpret_cast<std::uint8_t*>(section.row(y)),
                   [](std::uint16_t total) { return total >> 2; });
  }
}

template <class Pixel>
Image<Pixel> cross_section(Context& context, ImageView<const Pixel> pixels, const lumen::Result& result, Index frame) {
  Image<Pixel> section(context, {kSectionSize, kSectionSize});
  if (const auto& centre = result.settings.centre) {
    shrink(pixels, result, *centre, section);
    return section;
  }
  for (Index i = 0; i < section.size(); ++i) {
    const double x = to_mm(result, i % kSectionSize, kSectionSize);
    const double y = to_mm(result, i / kSectionSize, kSectionSize);
    section[i] = pixel_near(pixels, pixel_at(result, frame, std::atan2(y, x) / kRadians, std::hypot(x, y)));
  }
  return section;
}

/// The contour, a bar of 1 mm, and a diamond around each strut.
std::vector<Outline> outlines_of(const lumen::Result& result, Index frame) {
  const auto place = [&](double mm) { return to_pixel(result, mm, kSectionSize); };
  std::vector<Point> contour(lumen::kRays);
  for (int ray = 0; ray < lumen::kRays; ++ray) {
    const Point unit = lumen::directions()[ray];
    contour[ray] = {place(unit.x * result.radii_mm(ray, frame)), place(unit.y * result.radii_mm(ray, frame))};
  }
  std::vector<Outline> outlines{{contour, colour_of(result.frames[frame])},
                                {{kBar, {kBar.x + place(1) - place(0), kBar.y}}, kWhite}};
  if (!result.stent) return outlines;
  for (const lumen::Strut& strut : std::ranges::equal_range(result.stent->struts, frame, {}, &lumen::Strut::frame)) {
    const double x = place(strut.radius_mm * std::cos(strut.degrees * kRadians));
    const double y = place(strut.radius_mm * std::sin(strut.degrees * kRadians));
    outlines.push_back({{{x - 7, y}, {x, y - 7}, {x + 7, y}, {x, y + 7}}, strut.malapposed ? kVermilion : kGreen});
  }
  return outlines;
}

}  // namespace

Picture add_pullback(Page& page, Context& context, const lumen::Pullback& pullback, const lumen::Result& result,
                     const std::optional<lumen::Comparison>& comparison, int cut_degrees) {
  const Index count = result.shape.z;
  const Index narrowest = result.summary.minimum.value_or(lumen::Site{}).frame;
  // A long pullback shows every few frames, the narrowest among them.
  const Index every = divide_up(count, kMostSlides);
  const Index first = narrowest % every;
  std::vector<Slide> slides(static_cast<std::size_t>(divide_up(count - first, every)));
  Picture columns({count, kSectionSize});
  Picture overlay({kSectionSize + kCutWidth, kSectionSize});
  const auto show = [&]<class Pixel>(Index frame, const Pixel* data) {
    const ImageView<const Pixel> pixels(data, {result.shape.x, result.shape.y});
    for (Index y = 0; y < kSectionSize; ++y) {
      const double mm = to_mm(result, y, kSectionSize);
      const Point place = pixel_at(result, frame, cut_degrees + (mm < 0 ? 0 : 180), std::abs(mm));
      columns(frame, y) = in_colour(pixel_near(pixels, place));
    }
    if (frame % every != first) return;
    const Image<Pixel> section = cross_section(context, pixels, result, frame);
    slides[frame / every] = {data_url(section, 75), caption_of(result, frame), outlines_of(result, frame)};
    if (frame == narrowest) paste(overlay, resize(section.view(), kSectionSize, kSectionSize), 0, 0);
  };
  parallel_tasks(context, count, [&](Index frame, int /*worker*/) {
    Image<std::uint8_t> scratch;
    const std::uint8_t* bytes = lumen::host_frame(context, pullback, frame, scratch);
    pullback.channels == 1 ? show(frame, bytes) : show(frame, reinterpret_cast<const Rgb*>(bytes));
  });
  for (const auto& [corners, colour] : outlines_of(result, narrowest)) draw_polygon(overlay, corners, colour, 1.8);
  draw_text(overlay, {kBar.x, kBar.y - 20}, "1 mm", kWhite, 15);
  const Picture cut = finish_cut(columns, result, cut_degrees);
  paste(overlay, cut, kSectionSize, 0);
  draw_text(overlay, {10, 8}, caption_of(result, narrowest), kWhite);

  add_summary(page, result);
  if (result.stent) add_stent(page, result, *result.stent);
  if (comparison) add_comparison(page, result, *comparison);
  page.heading("Along the vessel");
  page.pictures({{cut, fmt::format("The cut at {}°, with the first frame on the left and a white line at the minimum. "
                                   "Flagged frames are pink, and those outside the summary grey.",
                                   cut_degrees)}});
  page.heading("Frames");
  page.note("The white bar is 1 mm long.");
  page.slider(slides, static_cast<std::size_t>(narrowest / every));
  page.table(lumen::to_table(result));
  return overlay;
}

}  // namespace biokern::report
