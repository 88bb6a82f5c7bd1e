// Pictures for overlays and reports: grey and false-colour renderings, and drawing on them.
#pragma once

#include <span>
#include <string_view>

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

/// A position in pixels; whole numbers are pixel centres.
struct Point {
  double x = 0;
  double y = 0;
};

/// The values shown as black and as white. With `black` above `white` the picture is a negative.
struct Window {
  float black = 0;
  float white = 255;
};

/// From the `tail` quantile to the 1 - `tail` quantile of a sample of the pixels, without those equal to `padding`.
[[nodiscard]] Window auto_window(ImageView<const float> image, double tail = 0.005, std::optional<double> padding = {});
[[nodiscard]] Picture grey_picture(ImageView<const float> slice, Window window);

/// From dark blue through green to yellow, rising evenly in lightness, for `position` from 0 to 1.
[[nodiscard]] Rgb sequential_colour(double position);
/// From blue through white at 0.5 to red.
[[nodiscard]] Rgb diverging_colour(double position);
/// `over` laid on `under` with an opacity from 0 to 1.
[[nodiscard]] Rgb blend(Rgb under, Rgb over, double opacity);

/// Filtered to another size, which may change the aspect ratio.
[[nodiscard]] Picture resize(ImageView<const Rgb> picture, Index width, Index height);
/// Resized to the largest size of the same aspect ratio within `width` by `height`.
[[nodiscard]] Picture fit(ImageView<const Rgb> picture, Index width, Index height);

// Whatever falls outside the picture is left out.
void paste(Picture& picture, ImageView<const Rgb> part, Index left, Index top);
void draw_line(Picture& picture, Point from, Point to, Rgb colour, double width = 1);
void draw_polygon(Picture& picture, std::span<const Point> corners, Rgb colour, double width = 1);
/// One line of ASCII text, `height` pixels high, hanging from `anchor`; `align` is 0 for left, 0.5 centre, 1 right.
void draw_text(Picture& picture, Point anchor, std::string_view text, Rgb colour, double height = 16, double align = 0);

/// Colours the innermost pixels of each region of equal non-zero labels. The labels are stretched over the picture.
template <class Label>
void draw_outlines(Picture& picture, ImageView<const Label> labels, Rgb colour, Index width = 1) {
  const Shape shape = picture.shape();
  const auto label = [&](Index x, Index y) {
    const bool inside = x >= 0 && y >= 0 && x < shape.x && y < shape.y;
    return inside ? labels((2 * x + 1) * labels.shape.x / (2 * shape.x), (2 * y + 1) * labels.shape.y / (2 * shape.y))
                  : Label{};
  };
  for (Index y = 0; y < shape.y; ++y) {
    for (Index x = 0; x < shape.x; ++x) {
      const Label own = label(x, y);
      if (own != Label{} && (label(x - width, y) != own || label(x + width, y) != own || label(x, y - width) != own ||
                             label(x, y + width) != own)) {
        picture(x, y) = colour;
      }
    }
  }
}

}  // namespace biokern::report
