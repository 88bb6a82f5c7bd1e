// Seeds on the GPU, of which only the painted rows come to the host.
#pragma once

#include "biokern/tumor.hpp"
#include "core/dispatch.hpp"

namespace biokern::tumor {

/// For each row of each slice, 1 if it holds a seed.
[[nodiscard]] std::vector<std::uint8_t> seeded_rows(cuda::Gpu& gpu, ImageView<const Seed> seeds);

}  // namespace biokern::tumor
