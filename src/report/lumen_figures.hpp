// A pullback's figures, charts and tables.
#pragma once

#include "biokern/lumen/baseline.hpp"
#include "report/page.hpp"

namespace biokern::report {

inline constexpr Rgb kFlagged{255, 80, 200};

void add_summary(Page& page, const lumen::Result& result);
void add_stent(Page& page, const lumen::Result& result, const lumen::Stent& stent);
void add_comparison(Page& page, const lumen::Result& result, const lumen::Comparison& comparison);

}  // namespace biokern::report
