// Small floating-point images at coarser scales, for the steps that run on the host.
#pragma once

#include <vector>

#include "biokern/core/image.hpp"

namespace biokern::ops {

/// The means of `factor` by `factor` pixels.
[[nodiscard]] Image<float> binned(ImageView<const float> image, Index factor);
/// The same, on the context's threads or on the GPU that holds `image`. The result is on the host.
[[nodiscard]] Image<float> binned(Context& context, ImageView<const float> image, Index factor);
[[nodiscard]] Image<float> binned(Context& context, const Image<std::uint16_t>& image, Index factor);
/// By a Gaussian, with mirrored borders.
[[nodiscard]] Image<float> blurred(Context& context, const Image<float>& image, double sigma);

/// The Hessian's determinant times sigma⁴; zero along the border.
[[nodiscard]] Image<float> blob_response(Context& context, const Image<float>& image, double sigma);
/// In raster order, the pixels of the middle level that exceed 0 and their 26 neighbours, two or more from the border.
[[nodiscard]] std::vector<Index> maxima(std::span<const Image<float>, 3> levels);

}  // namespace biokern::ops
