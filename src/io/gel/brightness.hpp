// The grey value of a gel that was scanned in colour.
#pragma once

#include "biokern/io/array.hpp"

namespace biokern::io {

/// As `to_grey`, but colour becomes the root of 0.299 R² + 0.587 G² + 0.114 B².
///
/// Stored colours are about the roots of light, and a grey scan sums light. Summing the roots instead flattens a deep
/// stain, where two channels are 0 and only the third still falls.
[[nodiscard]] Image<float> to_brightness(Context& context, const Array& array);

}  // namespace biokern::io
