// Splitting by shape and measuring on the GPU.
#pragma once

#include "core/cuda/buffer.hpp"
#include "gel/rules.hpp"

namespace biokern::gel {

/// Dense device pixels.
struct DevicePlanes {
  Shape shape;
  const Level* raw;
  const Level* ground;
  const Level* top_hat;
};

/// Splits each of the watershed's `basins` as `split_reference` does, renumbers `labels`, and sums up each spot.
[[nodiscard]] std::vector<Sums> split_and_measure(cuda::Gpu& gpu, const DevicePlanes& planes, Index basins,
                                                  std::int32_t* labels);

}  // namespace biokern::gel
