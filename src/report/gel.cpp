#include "report/gel.hpp"

#include <fmt/core.h>

namespace biokern::report {

Picture gel_picture(ImageView<const float> image, gel::Polarity polarity) {
  Window window = auto_window(image, 0.01);
  if (polarity == gel::Polarity::bright) std::swap(window.black, window.white);
  const Index side = std::max(image.shape.x, image.shape.y);
  const Index shown = std::min<Index>(side * std::max<Index>(1, 1200 / side), 4096);
  return fit(grey_levels(image, window), shown, shown);
}

void shade_left_out(Picture& picture, const gel::Result& result) {
  const Shape shown = picture.shape();
  const Shape shape = result.labels.shape();
  for (const Box& box : result.left_out) {
    for (Index y = box.y.begin * shown.y / shape.y; y < box.y.end * shown.y / shape.y; ++y) {
      for (Index x = box.x.begin * shown.x / shape.x; x < box.x.end * shown.x / shape.x; ++x)
        picture(x, y) = blend(picture(x, y), kSkyBlue, 0.4);
    }
  }
}

Picture gel_overlay(ImageView<const float> image, const gel::Result& result) {
  // Optical density runs against the scan's own values.
  const bool dark = (result.settings.polarity == gel::Polarity::dark) != result.settings.white.has_value();
  Picture picture = gel_picture(image, dark ? gel::Polarity::dark : gel::Polarity::bright);
  shade_left_out(picture, result);
  draw_outlines(picture, result.labels.view(), kVermilion);
  return picture;
}

void add_gel(Page& page, const Picture& overlay, const gel::Result& result) {
  page.facts({{"Spots", std::to_string(result.spots.size())},
              {"Saturated", std::to_string(std::ranges::count(result.spots, true, &gel::Spot::saturated))},
              {"Spot sigma", fmt::format("{:.1f} px", *result.settings.spot_sigma)},
              {"Polarity", result.settings.polarity == gel::Polarity::dark ? "dark spots" : "bright spots"}});
  page.pictures({{overlay, result.settings.method == Method::paper
                               ? "Outlines follow the steepest slope, and hold about 40% of a Gaussian spot's volume."
                               : "Outlines reach down to 15% of each spot's height, or to the noise."}});
  if (!result.left_out.empty()) page.note("The parts shaded blue were not taken for gel.");
  page.heading("Spots");
  page.table(gel::to_table(result));
}

}  // namespace biokern::report
