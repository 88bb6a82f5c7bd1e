// Pictures and the page for detected spots.
#pragma once

#include "biokern/gel.hpp"
#include "report/page.hpp"

namespace biokern::report {

/// The gel with its spots dark; a small one is enlarged, and a very large one reduced.
[[nodiscard]] Picture gel_picture(ImageView<const float> image, gel::Polarity polarity);
/// `gel_picture` with the spots' outlines.
[[nodiscard]] Picture gel_overlay(ImageView<const float> image, const gel::Result& result);

void add_gel(Page& page, const Picture& overlay, const gel::Result& result);
/// Tints what was not taken for gel, on a picture of the whole image.
void shade_left_out(Picture& picture, const gel::Result& result);

}  // namespace biokern::report
