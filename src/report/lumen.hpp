// A pullback's contours as pictures and a page.
#pragma once

#include "biokern/lumen.hpp"
#include "report/page.hpp"

namespace biokern::report {

/// The field around the catheter in `size` by `size` pixels; `pixels` are those of `frame`.
[[nodiscard]] Picture cross_section(Context& context, const Picture& pixels, const lumen::Result& result, Index frame,
                                    Index size);
void draw_contour(Picture& section, const lumen::Result& result, Index frame);

/// Adds the summary, the area curve, a cut along the vessel in the direction `cut_degrees`, and a frame slider. Returns
/// the narrowest frame beside that cut.
[[nodiscard]] Picture add_pullback(Page& page, Context& context, const lumen::Pullback& pullback,
                                   const lumen::Result& result, int cut_degrees);

}  // namespace biokern::report
