// The GPU's versions of ops/planes.hpp, on dense device pixels.
#pragma once

#include "core/cuda/buffer.hpp"
#include "ops/pixel_rules.hpp"

namespace biokern::ops::gpu {

using cuda::Buffer;
using cuda::Gpu;

[[nodiscard]] Buffer<Level> median3x3(Gpu& gpu, const Level* image, Shape shape);
[[nodiscard]] Buffer<float> blur(Gpu& gpu, const Level* image, Shape shape, std::span<const float> taps);
[[nodiscard]] Buffer<float> blur(Gpu& gpu, const float* image, Shape shape, std::span<const float> taps);
/// As in ops/scale_space.hpp, for floats or levels.
template <class T>
[[nodiscard]] Buffer<float> binned(Gpu& gpu, ImageView<const T> image, Index factor);
/// `blur(median3x3(image), taps)` in one pass.
[[nodiscard]] Buffer<Level> median_and_blur(Gpu& gpu, const Level* image, Shape shape, const Taps& taps);
[[nodiscard]] Buffer<Level> sobel(Gpu& gpu, const Level* image, Shape shape);
[[nodiscard]] Buffer<Level> square_extreme(Gpu& gpu, const Level* image, Shape shape, Index radius, Extreme extreme);
[[nodiscard]] Buffer<Claim> nearest_sites(Gpu& gpu, Shape shape, const Buffer<std::uint32_t>& sites);
void watershed(Gpu& gpu, const Level* relief, Shape shape, std::int32_t* labels);

}  // namespace biokern::ops::gpu
