// `BENCHMARK --peak-of COMMAND...` runs the command and prints its peak memory.
#pragma once

#include <string>
#include <vector>

namespace biokern::bench {

inline constexpr std::string_view kPeakOf = "--peak-of";

[[nodiscard]] double peak_bytes_of(const std::vector<std::string>& words);

}  // namespace biokern::bench
