// Filters, morphology and partitions of one slice of 16-bit values. Each back end gives the same pixels.
#pragma once

#include "biokern/core/image.hpp"
#include "ops/pixel_rules.hpp"

namespace biokern::ops {

using Plane = Image<Level>;

/// A Gaussian cut to nine taps; `sigma` is at least 0.5.
[[nodiscard]] Taps gaussian_taps(double sigma);

/// A Gaussian's taps out to 3.5 sigma, from the centre outwards.
[[nodiscard]] std::vector<float> wide_taps(double sigma);

namespace reference {

// Filters mirror the image at its borders.
[[nodiscard]] Plane median3x3(const Plane& image);
/// Down the columns, then along the rows.
[[nodiscard]] Plane blur(const Plane& image, const Taps& taps);
[[nodiscard]] Image<float> blur(const Plane& image, std::span<const float> taps);
[[nodiscard]] Plane sobel(const Plane& image);

/// Erosion or dilation by a square of side 2 * radius + 1, of which only the part inside the image counts.
[[nodiscard]] Plane square_extreme(const Plane& image, Index radius, Extreme extreme);

/// Each pixel's claim, from sites given as distinct pixel indices.
[[nodiscard]] Image<Claim> nearest_sites(Shape shape, std::span<const std::uint32_t> sites);

/// Spreads the seeds in `labels` over its unlabelled pixels, along the minimum spanning forest of the 4-neighbour graph
/// under `edge_key`. There must be a seed.
void watershed(const Plane& relief, Image<std::int32_t>& labels);

}  // namespace reference

namespace cpu {

[[nodiscard]] Plane median3x3(Context& context, const Plane& image);
[[nodiscard]] Plane blur(Context& context, const Plane& image, const Taps& taps);
[[nodiscard]] Image<float> blur(Context& context, const Plane& image, std::span<const float> taps);
[[nodiscard]] Plane sobel(Context& context, const Plane& image);
[[nodiscard]] Plane square_extreme(Context& context, const Plane& image, Index radius, Extreme extreme);
[[nodiscard]] Image<Claim> nearest_sites(Context& context, Shape shape, std::span<const std::uint32_t> sites);

/// On one thread; quick where the seeds leave little to flood.
void watershed(const Plane& relief, Image<std::int32_t>& labels);

/// Labels one basin of `reference::watershed`, and only as much of its surroundings as decides it.
///
/// Keeps its queues between calls. Basins that seeds wall off from each other may be grown at once.
class BasinGrower {
 public:
  /// `seeds` are all the pixels that hold the basin's label; they grow into all that the watershed gives it.
  void grow(const Plane& relief, Image<std::int32_t>& labels, std::vector<std::uint32_t>& seeds);

  /// Finds the label of the unlabelled pixel `start`, and gives it to all that had to be searched.
  std::int32_t resolve(const Plane& relief, Image<std::int32_t>& labels, std::uint32_t start);

 private:
  std::vector<std::uint64_t> edges_;
  std::vector<std::uint32_t> invaded_;
};

}  // namespace cpu
}  // namespace biokern::ops
