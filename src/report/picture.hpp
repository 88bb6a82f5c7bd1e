// Pictures for overlays and reports: grey and false-colour renderings, and drawing on them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "biokern/core.hpp"

namespace biokern::report {

using Picture = Image<Rgb>;

// Okabe and Ito's colours stay distinct for colour-blind readers.
inline constexpr Rgb kOrange{230, 159, 0};
inline constexpr Rgb kSkyBlue{86, 180, 233};
inline constexpr Rgb kGreen{0, 158, 115};
inline constexpr Rgb kYellow{240, 228, 66};
inline constexpr Rgb kBlue{0, 114, 178};
inline constexpr Rgb kVermilion{213, 94, 0};
inline constexpr Rgb kInk{30, 34, 40};
inline constexpr Rgb kWhite{255, 255, 255};

/// The values shown as black and as white. With `black` above `white` the picture is a negative.
struct Window {
  float black = 0;
  float white = 255;
};

/// From the `tail` quantile to the 1 - `tail` quantile of a sample of the pixels, without those equal to `padding`.
[[nodiscard]] Window auto_window(ImageView<const float> image, double tail = 0.005, std::optional<double> padding = {});
[[nodiscard]] Image<std::uint8_t> grey_levels(ImageView<const float> slice, Window window);

/// From dark blue through green to yellow, rising evenly in lightness, for `position` from 0 to 1.
[[nodiscard]] Rgb sequential_colour(double position);
/// `over` laid on `under` with an opacity from 0 to 1.
[[nodiscard]] inline Rgb blend(Rgb under, Rgb over, double opacity) {
  const auto share = static_cast<int>(opacity * 256);
  const auto mix = [&](int a, int b) { return static_cast<std::uint8_t>((256 * a + (b - a) * share + 128) / 256); };
  return {mix(under.r, over.r), mix(under.g, over.g), mix(under.b, over.b)};
}

/// Filtered to another size, which may change the aspect ratio.
[[nodiscard]] Picture resize(ImageView<const Rgb> picture, Index width, Index height);
[[nodiscard]] Picture resize(ImageView<const std::uint8_t> grey, Index width, Index height);
/// Resized to the largest size of the same aspect ratio within `width` by `height`.
template <class Pixel>
[[nodiscard]] Picture fit(const Image<Pixel>& picture, Index width, Index height) {
  const auto [x, y, z] = picture.shape();
  return x * height > y * width ? resize(picture.view(), width, std::max<Index>(1, y * width / x))
                                : resize(picture.view(), std::max<Index>(1, x * height / y), height);
}

// Whatever falls outside the picture is left out.
void paste(Picture& picture, ImageView<const Rgb> part, Index left, Index top);
void draw_line(Picture& picture, Point from, Point to, Rgb colour, double width = 1);
void draw_polygon(Picture& picture, std::span<const Point> corners, Rgb colour, double width = 1);
/// One line of UTF-8 text, `height` pixels high, hanging from `anchor`; `align` is 0 for left, 0.5 centre, 1 right.
void draw_text(Picture& picture, Point anchor, std::string_view text, Rgb colour, double height = 16, double align = 0);

/// For each of `size` pixels, the nearest of `count` that are stretched over them.
[[nodiscard]] std::vector<Index> nearest_sources(Index size, Index count);

/// Colours the innermost pixels of each region of equal non-zero labels. The labels are stretched over the picture.
template <class Label>
void draw_outlines(Picture& picture, ImageView<const Label> labels, Rgb colour, Index width = 1) {
  const Shape shape = picture.shape();
  const std::vector<Index> columns = nearest_sources(shape.x, labels.shape.x);
  const std::vector<Index> rows = nearest_sources(shape.y, labels.shape.y);
  for (Index y = 0; y < shape.y; ++y) {
    const Label* row = labels.row(rows[y]);
    if (std::count(row, row + labels.shape.x, Label{}) == labels.shape.x) continue;
    const Label* above = labels.row(rows[std::max<Index>(y - width, 0)]);
    const Label* below = labels.row(rows[std::min(y + width, shape.y - 1)]);
    for (Index x = 0; x < shape.x; ++x) {
      const Label own = row[columns[x]];
      if (own == Label{}) continue;
      if (std::min({x, y, shape.x - 1 - x, shape.y - 1 - y}) < width || row[columns[x - width]] != own ||
          row[columns[x + width]] != own || above[columns[x]] != own || below[columns[x]] != own) {
        picture(x, y) = colour;
      }
    }
  }
}

}  // namespace biokern::report
