// baseline.json: what a result keeps for its follow-up. docs/tumor-response.md gives the format.
#pragma once

#include "io/files.hpp"
#include "tumor/response.hpp"

namespace biokern::io {

inline constexpr const char* kHistoryFile = "baseline.json";

[[nodiscard]] tumor::History read_history(const Path& path);
void write_history(const Path& path, const tumor::History& history);

}  // namespace biokern::io
