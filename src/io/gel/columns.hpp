// Telling which columns of a gel's sheets played no part.
#pragma once

#include "biokern/io/gel.hpp"

namespace biokern::io {

void check_design_columns(Context& context, const std::filesystem::path& path, const Design& design);
void check_known_spot_columns(Context& context, const std::filesystem::path& path);

}  // namespace biokern::io
