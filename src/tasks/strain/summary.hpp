// What is said of strain fields once they are found.
#pragma once

#include "biokern/strain.hpp"
#include "io/json.hpp"

namespace biokern::tasks {

[[nodiscard]] io::Json summary_of(const strain::Result& result);
[[nodiscard]] io::Json summary_of(const strain::RegionStatistics& region);
[[nodiscard]] io::Json summary_of(const strain::Contrast& contrast);

void warn_unless_calibrated(Context& context, const strain::Result& result);

}  // namespace biokern::tasks
