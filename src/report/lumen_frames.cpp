#include "report/lumen_frames.hpp"

#include <cmath>
#include <numbers>

#include "core/parallel.hpp"
#include "core/portable.hpp"
#include "report/page.hpp"

namespace biokern::report {
namespace {

constexpr Index kMostSlides = 300;
/// Frames are halved until their field has at most this many pixels along a side.
constexpr Index kLargestSection = 560;
constexpr int kDirections = 1440;
constexpr int kQuality = 75;

Rgb in_colour(Rgb pixel) { return pixel; }
Rgb in_colour(std::uint8_t grey) { return {grey, grey, grey}; }

/// The signed distance from the axis of one of `FrameViews::kSide` pixels across the field.
double to_mm(const lumen::Result& result, Index pixel) {
  return (static_cast<double>(2 * pixel + 1) / FrameViews::kSide - 1) * result.field_radius_mm;
}

template <class Show>
auto with_pixels(const lumen::Result& result, int channels, const std::uint8_t* bytes, const Show& show) {
  const Shape shape{result.shape.x, result.shape.y};
  return channels == 1 ? show(ImageView<const std::uint8_t>(bytes, shape))
                       : show(ImageView<const Rgb>(reinterpret_cast<const Rgb*>(bytes), shape));
}

/// One pixel for each `step` along both axes. The mean of four is smooth enough, and many times as quick as a filter.
template <class Pixel>
Image<Pixel> thinned(ImageView<const Pixel> square, auto step) {
  constexpr Index kChannels = sizeof(Pixel);
  const Index side = square.shape.x / step;
  Image<Pixel> section({side, side});
  const auto mean = [](int a, int b) { return static_cast<std::uint8_t>((a + b + 1) >> 1); };
  const auto bytes = [&](Index y) { return reinterpret_cast<const std::uint8_t*>(square.row(y)); };
  std::vector<std::uint8_t> row(kChannels * square.shape.x);
  for (Index y = 0; y < side; ++y) {
    std::transform(bytes(y * step), bytes(y * step) + row.size(), bytes(y * step + step / 2), row.begin(), mean);
    const std::uint8_t* from = row.data();
    auto* to = reinterpret_cast<std::uint8_t*>(section.row(y));
    for (Index x = 0; x < side; ++x) {
      for (Index c = 0; c < kChannels; ++c)
        to[x * kChannels + c] = mean(from[x * step * kChannels + c], from[(x * step + step / 2) * kChannels + c]);
    }
  }
  return section;
}

}  // namespace

FrameViews::FrameViews(const lumen::Result& result, int channels, int degrees)
    : cut_degrees(degrees),
      slides(result.shape.z),
      columns({result.shape.z, kSide}),
      channels_(channels),
      is_seen_(result.shape.z),
      axis_{(kSide - 1) / 2.0, (kSide - 1) / 2.0},
      scale_(kSide / (2 * result.field_radius_mm)) {
  const double pixel_mm = result.settings.pixel_size_mm.value_or(1);
  if (const auto& centre = result.settings.centre) {
    const Index field = std::lround(2 * result.field_radius_mm / pixel_mm);
    while (field > step_ * kLargestSection) step_ *= 2;
    // JPEG is quickest on whole blocks of 8.
    const Index side = std::min({round_up(field, 8 * step_), result.shape.x, result.shape.y}) / step_ * step_;
    const auto around = [&](double middle, Index size) {
      const Index first = std::clamp<Index>(std::lround(middle - static_cast<double>(side - 1) / 2), 0, size - side);
      return Range{first, first + side};
    };
    square_ = {around(centre->x, result.shape.x), around(centre->y, result.shape.y), {0, 1}};
    const double zoom = kSide / static_cast<double>(side);
    const auto shown = [&](double place, Range range) {
      return (place - static_cast<double>(range.begin) + 0.5) * zoom - 0.5;
    };
    axis_ = {shown(centre->x, square_.x), shown(centre->y, square_.y)};
    scale_ = zoom / pixel_mm;
    return;
  }
  bearings_.reserve(kSide * kSide);
  for (Index i = 0; i < kSide * kSide; ++i) {
    const double x = to_mm(result, i % kSide);
    const double y = to_mm(result, i / kSide);
    const double turns = std::atan2(y, x) / (2 * std::numbers::pi) + 1;
    bearings_.push_back({static_cast<std::uint16_t>(std::lrint(turns * kDirections) % kDirections),
                         static_cast<std::int32_t>(std::lrint(std::sqrt(x * x + y * y) / pixel_mm))});
  }
}

template <class Pixel>
Image<Pixel> FrameViews::section(const lumen::Result& result, Index frame, ImageView<const Pixel> pixels) const {
  if (bearings_.empty()) {
    // A step that the compiler knows lets it vectorise.
    return step_ == 2 ? thinned(pixels.crop(square_), std::integral_constant<Index, 2>())
                      : thinned(pixels.crop(square_), step_);
  }
  std::array<const Pixel*, kDirections> lines{};
  for (int i = 0; i < kDirections; ++i) {
    const double row = pixel_at(result, frame, 360.0 * i / kDirections, 0).y;
    lines[i] = pixels.row(std::clamp<Index>(std::lrint(row), 0, pixels.shape.y - 1));
  }
  Image<Pixel> section({kSide, kSide});
  std::ranges::transform(bearings_, section.begin(),
                         [&, axis = std::lrint(pixel_at(result, frame, 0, 0).x), width = pixels.shape.x](Bearing at) {
                           const Index x = axis + at.samples;
                           return x >= 0 && x < width ? lines[at.direction][x] : Pixel{};
                         });
  return section;
}

void FrameViews::see(const lumen::Result& result, Index frame, const std::uint8_t* bytes) {
  is_seen_[frame] = 1;
  with_pixels(result, channels_, bytes, [&](auto pixels) {
    for (const int side : {0, 1}) {
      // A ray is straight in a polar frame too.
      const Point start = pixel_at(result, frame, cut_degrees + 180 * side, 0);
      const Point next = pixel_at(result, frame, cut_degrees + 180 * side, 1);
      for (Index row = side * kSide / 2; row < (side + 1) * kSide / 2; ++row) {
        const double mm = std::abs(to_mm(result, row));
        const Index x = std::lrint(start.x + mm * (next.x - start.x));
        const Index y = std::lrint(start.y + mm * (next.y - start.y));
        const bool is_inside = x >= 0 && y >= 0 && x < pixels.shape.x && y < pixels.shape.y;
        columns(frame, row) = is_inside ? in_colour(pixels(x, y)) : Rgb{};
      }
    }
    if (frame % divide_up(result.shape.z, kMostSlides) == 0)
      slides[frame] = data_url(section(result, frame, pixels), kQuality);
  });
}

Picture FrameViews::complete(Context& context, const lumen::Pullback& pullback, const lumen::Result& result,
                             Index chosen) {
  parallel_tasks(context, result.shape.z, [&](Index frame, int /*worker*/) {
    Image<std::uint8_t> scratch;
    if (is_seen_[frame] == 0) see(result, frame, lumen::host_frame(context, pullback, frame, scratch));
  });
  Image<std::uint8_t> scratch;
  return with_pixels(result, channels_, lumen::host_frame(context, pullback, chosen, scratch), [&](auto pixels) {
    const auto own = section(result, chosen, pixels);
    if (slides[chosen].empty()) slides[chosen] = data_url(own, kQuality);
    return resize(own.view(), kSide, kSide);
  });
}

Point FrameViews::on_section(Point mm) const { return {axis_.x + scale_ * mm.x, axis_.y + scale_ * mm.y}; }

}  // namespace biokern::report
