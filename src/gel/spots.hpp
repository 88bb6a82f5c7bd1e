// From levels back to the input's units.
#pragma once

#include "gel/plan.hpp"

namespace biokern::gel {

/// The spots of a detection in `region`, with positions on the whole image.
[[nodiscard]] std::vector<Spot> spots_of(const Detection& detection, const Plan& plan, const Box& region);

/// -log10(value / white) on the host, at most 5. Throws InvalidInput for NaN and infinity.
[[nodiscard]] Image<float> optical_densities(Context& context, ImageView<const float> image, float white);

}  // namespace biokern::gel
