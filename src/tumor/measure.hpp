// The size and intensity of a lesion.
#pragma once

#include "biokern/tumor.hpp"

namespace biokern::tumor {

/// `pixels`, in host memory, and `mask` cover `box`. Sections and diameters lie in the patient's axial plane.
[[nodiscard]] Measurements measure(Context& context, const Image<float>& pixels, const Image<std::uint8_t>& mask,
                                   const Box& box, const std::optional<Placement>& placement = {});

}  // namespace biokern::tumor
