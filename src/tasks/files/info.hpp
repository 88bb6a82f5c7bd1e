// `info`: what a file holds, as the methods would read it.
#pragma once

#include "biokern/io/read.hpp"
#include "io/json.hpp"

namespace biokern::tasks {

[[nodiscard]] io::Json facts_of(Context& context, const io::Path& path, const io::ReadOptions& options);

}  // namespace biokern::tasks
