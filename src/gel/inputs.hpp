// The steps before and after the detection that work in the memory that the image is in.
#pragma once

#include <cmath>

#include "biokern/core/image.hpp"
#include "core/dispatch.hpp"
#include "gel/rules.hpp"

namespace biokern::gel {

/// -log10(value / white), at most 5, and NaN unless `value` is finite.
///
/// The host's logarithm and the GPU's round differently, so this is the series of 2 atanh, good to 1e-10.
BIOKERN_HOST_DEVICE float optical_density(float value, float white) {
  int exponent = 0;
  const double mantissa = frexp(fmax(static_cast<double>(value) / white, 1e-5) * M_SQRT2, &exponent) * M_SQRT2;
  const double z = (mantissa - 1) / (mantissa + 1);
  const double s = z * z;
  const double series = 2 * z * (1 + s * (1. / 3 + s * (1. / 5 + s * (1. / 7 + s * (1. / 9 + s / 11)))));
  return static_cast<float>((series + (exponent - 1) * M_LN2) * -M_LOG10E) + value * 0;
}

[[nodiscard]] Image<float> optical_densities(Context& context, ImageView<const float> image, float white);
[[nodiscard]] Image<float> optical_densities_cuda(cuda::Gpu& gpu, ImageView<const float> image, float white);

/// A host image times `sign`, in `memory`.
[[nodiscard]] Image<float> staged(Context& context, const Image<float>& stored, float sign, Memory memory);
void stage_cuda(cuda::Gpu& gpu, const Image<float>& stored, float sign, Image<float>& image);

/// `image` binned by `factor` and spread over the levels, on the host. Empty unless it is finite and not flat.
[[nodiscard]] Image<Level> binned_levels(Context& context, ImageView<const float> image, Index factor);
[[nodiscard]] Image<Level> binned_levels_cuda(cuda::Gpu& gpu, ImageView<const float> image, Index factor);

/// Zeros of `shape`, with `part` in `region`.
[[nodiscard]] Image<std::int32_t> embedded(Context& context, const Image<std::int32_t>& part, const Box& region,
                                           Shape shape);
[[nodiscard]] Image<std::int32_t> embedded_cuda(cuda::Gpu& gpu, const Image<std::int32_t>& part, const Box& region,
                                                Shape shape);

}  // namespace biokern::gel
