// What a scan may have that is no part of the gel: a blank margin, and hot pixels.
#pragma once

#include "biokern/gel.hpp"
#include "gel/rules.hpp"

namespace biokern::gel {

/// The image without the lines of one value that frame it, where the gel begins abruptly after them.
[[nodiscard]] Box within_margins(Context& context, ImageView<const float> image);

/// False if the spans of an image's `rows` show that `mend_hot_pixels` would find nothing.
[[nodiscard]] bool may_have_hot_pixels(const std::vector<Span>& rows);
/// Replaces the few pixels that lie further outside the others' range than that is wide, and returns them.
std::vector<Index> mend_hot_pixels(Image<float>& image);

}  // namespace biokern::gel
