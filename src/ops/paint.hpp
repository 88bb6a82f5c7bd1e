// Masks from runs of pixels. Only the runs cross the bus for a mask on the GPU.
#pragma once

#include <span>

#include "biokern/core/image.hpp"
#include "core/dispatch.hpp"

namespace biokern::ops {

/// `length` pixels of one row, from the image's pixel number `first`.
struct LabelRun {
  Index first = 0;
  std::int32_t length = 0;
  std::uint8_t label = 1;
};

/// Zeros in `memory`, but for `runs`, which lie inside `shape` and do not overlap.
[[nodiscard]] Image<std::uint8_t> paint(Context& context, Shape shape, std::span<const LabelRun> runs, Memory memory);

/// The same into an image on the GPU.
void paint_on_gpu(cuda::Gpu& gpu, std::span<const LabelRun> runs, Image<std::uint8_t>& image);

}  // namespace biokern::ops
