// The page for a comparison of gels.
#pragma once

#include "biokern/gel/compare.hpp"
#include "report/page.hpp"

namespace biokern::report {

/// Adds the spot map, volcano plot, principal components, montages and tables. Returns the spot map.
Picture add_comparison(Context& context, Page& page, const std::vector<gel::Sample>& samples,
                       const std::function<Image<float>(Index)>& load, const gel::Comparison& comparison);

}  // namespace biokern::report
