// A box for a lesion that was only clicked on, or drawn in.
#pragma once

#include "biokern/tumor.hpp"

namespace biokern::tumor {

struct Located {
  Box box;
  /// Something of quite another size fits the strokes nearly as well.
  bool is_ambiguous = false;
};

/// Looks at windows of growing size around the object strokes, of which there must be one.
[[nodiscard]] Located locate(Context& context, const Scan& scan, std::span<const Stroke> strokes,
                             std::optional<double> padding);

}  // namespace biokern::tumor
