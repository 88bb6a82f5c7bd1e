// The units of length that files name.
#pragma once

#include <optional>

#include "biokern/core/context.hpp"
#include "io/files.hpp"

namespace biokern::io {

/// Millimetres in one `unit`. Empty for pixels; and, with a warning, for a unit that is not known to be a length.
[[nodiscard]] std::optional<double> millimetres_per(Context& context, const Path& source, std::string_view unit);

}  // namespace biokern::io
