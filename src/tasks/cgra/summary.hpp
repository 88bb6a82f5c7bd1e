// The figures of a simulation, as result.json and sweep.csv name them.
#pragma once

#include "biokern/cgra.hpp"
#include "io/json.hpp"

namespace biokern::tasks {

/// Over the whole run.
[[nodiscard]] std::vector<std::pair<std::string, Index>> counts_of(const cgra::Result& result);
/// Utilization counts only the `useful_share` of the work.
[[nodiscard]] io::Json summary_of(const cgra::Result& result, const cgra::Machine& machine, double useful_share = 1);

}  // namespace biokern::tasks
