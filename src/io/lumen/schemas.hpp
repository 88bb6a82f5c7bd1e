// The lumen's stored documents.
#pragma once

#include "io/json.hpp"

namespace biokern::io {

/// Version 2 adds `accepted` and `references`.
inline constexpr Schema kCorrections{"biokern.corrections", 2};
inline constexpr Schema kContours{"biokern.contours"};

}  // namespace biokern::io
