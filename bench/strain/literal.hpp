// The paper's computation as written, with vectorised inner loops: the baseline for the fast formulation.
#pragma once

#include "biokern/strain.hpp"

namespace biokern::bench {

/// The axial displacement at the nodes of `like`, whose kernel must be at most 16 lines wide.
[[nodiscard]] Image<float> literal_axial(ImageView<const float> pre, ImageView<const float> post,
                                         const strain::Result& like);

}  // namespace biokern::bench
