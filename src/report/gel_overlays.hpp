// Each gel of a study on the reference, in two colours.
#pragma once

#include "biokern/gel/compare.hpp"
#include "report/page.hpp"

namespace biokern::report {

/// A pair of pictures for each image: as scanned, and aligned, with a cross on each spot that is not matched.
void add_overlays(Context& context, Page& page, const std::vector<gel::Sample>& samples,
                  const std::function<Image<float>(Index)>& load, const gel::Comparison& comparison);

}  // namespace biokern::report
