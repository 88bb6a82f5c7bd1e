// Label images on the whole grid. Those on the GPU stay there.
#pragma once

#include "biokern/tumor.hpp"
#include "core/dispatch.hpp"

namespace biokern::tumor {

/// 0, or the number from 1 of one of `lesions`, which must not overlap.
[[nodiscard]] Image<std::uint8_t> mask_of(Context& context, std::span<const Lesion> lesions, Shape shape,
                                          Memory memory);

/// For each row of each slice, 1 if it holds a seed.
[[nodiscard]] std::vector<std::uint8_t> seeded_rows(cuda::Gpu& gpu, ImageView<const Seed> seeds);

}  // namespace biokern::tumor
