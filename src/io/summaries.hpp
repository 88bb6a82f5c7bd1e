// What result.json holds under `summary`, and Python's results under the same name.
#pragma once

#include "biokern/cgra.hpp"
#include "biokern/gel/compare.hpp"
#include "biokern/lumen.hpp"
#include "biokern/strain.hpp"
#include "biokern/tumor.hpp"
#include "io/json.hpp"

namespace biokern::io {

[[nodiscard]] Json summary_of(const gel::Comparison& comparison);
[[nodiscard]] Json summary_of(const tumor::Agreement& agreement);
[[nodiscard]] Json summary_of(const lumen::Result& result);
[[nodiscard]] Json summary_of(const strain::Result& result);
[[nodiscard]] Json summary_of(const strain::RegionStatistics& region);
[[nodiscard]] Json summary_of(const strain::Contrast& contrast);
[[nodiscard]] Json summary_of(const cgra::Result& result, const cgra::Machine& machine);
/// Adds the alignment, and leaves the padding out of the utilization.
[[nodiscard]] Json summary_of(const cgra::Result& result, const cgra::Machine& machine, const cgra::NwProgram& program);

/// The whole-run counts, by the names that they have in result.json and sweep.csv.
[[nodiscard]] std::vector<std::pair<std::string, Index>> counts(const cgra::Result& result);

}  // namespace biokern::io
