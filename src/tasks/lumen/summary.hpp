// The summary in a lumen's result.json.
#pragma once

#include "biokern/lumen/baseline.hpp"
#include "io/json.hpp"

namespace biokern::tasks {

[[nodiscard]] io::Json summary_of(const lumen::Result& result, const std::optional<lumen::Comparison>& comparison);

}  // namespace biokern::tasks
