// The size and intensity of a lesion.
#pragma once

#include "biokern/tumor.hpp"

namespace biokern::tumor {

/// `pixels`, in host memory, and `mask` cover `box`.
[[nodiscard]] Measurements measure(ImageView<const float> pixels, const Image<std::uint8_t>& mask, const Box& box);

}  // namespace biokern::tumor
