// A pullback's contours as pictures and a page.
#pragma once

#include "biokern/lumen/baseline.hpp"
#include "report/lumen_frames.hpp"
#include "report/page.hpp"

namespace biokern::report {

/// Adds the summary, the area curve, a cut along the vessel, and a frame slider. Returns
/// the narrowest frame beside that cut.
[[nodiscard]] Picture add_pullback(Page& page, Context& context, const lumen::Pullback& pullback,
                                   const lumen::Result& result, const std::optional<lumen::Comparison>& comparison,
                                   FrameViews views);

}  // namespace biokern::report
