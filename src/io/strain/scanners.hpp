// RF files that are in no general image format.
#pragma once

#include "biokern/io/strain.hpp"
#include "io/files.hpp"

namespace biokern::io {

/// Plain values, in the shape and type that `options` give.
[[nodiscard]] Array read_raw(Context& context, const Path& path, const RfReadOptions& options);
/// Indexed [frame, line, sample]. Fills in the rate from the header, unless it is given.
[[nodiscard]] Array read_ultrasonix(Context& context, const Path& path, std::optional<double>& sampling_rate_hz);
/// RF or IQ, indexed [frame, line, sample].
[[nodiscard]] Array read_clarius(Context& context, const Path& path);

}  // namespace biokern::io
