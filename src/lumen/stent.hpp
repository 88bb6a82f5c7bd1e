// From the echoes of metal to struts, and from struts to a stent. All back ends share this host code.
#pragma once

#include "lumen/outline.hpp"

namespace biokern::lumen {

/// One frame's struts, by angle, without their distance from the wall.
[[nodiscard]] std::vector<Strut> find_struts(const Trace& trace, const RaySet& shadows, Index frame);

/// Measures the struts that were `found` in each frame of a finished result. `chosen` is as for `summarise`.
[[nodiscard]] Stent assemble_stent(Context& context, const Result& result, std::span<std::vector<Strut>> found,
                                   std::span<const Index> chosen);

}  // namespace biokern::lumen
