// The gel section of `biokern demo`.
#include <fmt/core.h>

#include "biokern/simulate/gel.hpp"
#include "report/gel.hpp"
#include "tasks/demo/sections.hpp"

namespace biokern::tasks {

Demonstration demonstrate_gel(Context& context) {
  const simulate::Gel phantom = simulate::gel({.size = 300, .spots = 60, .spot_sigma = 4});
  const gel::Result result = gel::detect(context, phantom.image);
  std::vector<std::array<double, 2>> centres;
  centres.reserve(result.spots.size());
  for (const gel::Spot& spot : result.spots) centres.push_back({spot.x, spot.y});

  constexpr Index kSide = 600;
  report::Picture truth = report::fit(report::gel_picture(phantom.image, gel::Polarity::dark), kSide, kSide);
  auto found = report::Picture::copy_of(truth);
  report::draw_outlines(found, result.labels.view(), report::kVermilion, 2);
  for (const simulate::GelSpot& spot : phantom.spots) {
    const Point centre{2 * spot.x + 0.5, 2 * spot.y + 0.5};
    report::draw_line(truth, centre, centre, report::kSkyBlue, 7);
  }
  return {
      "Gel spots",
      "A 16-bit gel with an uneven background, noise, streaks and dust. Dots mark the true centres, and outlines the "
      "spots found.",
      std::move(truth),
      std::move(found),
      {{"True spots found",
        fmt::format("{} of {}", simulate::count_found(phantom.spots, centres), phantom.spots.size())},
       {"Spots reported", std::to_string(result.spots.size())}}};
}

}  // namespace biokern::tasks
