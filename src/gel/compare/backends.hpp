// The steps of a comparison that touch every pixel or every spot. Each runs where its images are: host or GPU.
#pragma once

#include "core/dispatch.hpp"
#include "gel/compare/likeness.hpp"
#include "gel/compare/warping.hpp"
#include "gel/plan.hpp"

namespace biokern::gel {

/// A pixel, and the value that replaces it.
struct Blemish {
  std::uint32_t pixel;
  float value;
};

/// What an original says about the spots of the fused image.
struct Readings {
  /// With the heights and backgrounds that fit it.
  std::vector<Model> models;
  std::vector<Likeness> likenesses;
};

/// The spots of the fused image, and where a warp puts them on one original.
struct Placement {
  std::span<const Model> fused;
  std::vector<Frame> frames;
  /// In the original's own units.
  std::vector<Model> starts;
  const Neighbours& neighbours;
  Levels levels;
};

/// Mends the `blemishes`, which are distinct pixels, and then fills `blanks` with NaN.
void retouch(Context& context, Image<float>& image, const std::vector<Blemish>& blemishes,
             const std::vector<Box>& blanks);
/// The pixels that the default detector takes for dust, each with the value that it gives them.
[[nodiscard]] std::vector<Blemish> find_dust(Context& context, ImageView<const float> image, const Plan& plan);

/// The mean of gels on one grid, in the making.
struct Stack {
  Image<float> sums;
  /// How many of them show gel at each pixel.
  Image<float> counts;
};

[[nodiscard]] Stack empty_stack(Context& context, Shape shape, Memory memory);
/// Adds `gel` as seen through `warp`, scaled to a range of 1. NaN is not gel.
void add_to_stack(Context& context, const Image<float>& gel, const Warp& warp, Levels levels, Stack& stack);
/// Turns the sums into means, and the counts into shares of all `gels`.
void finish_stack(Context& context, Index gels, Stack& stack);

[[nodiscard]] Readings read_spots(Context& context, const Image<float>& original, const Image<float>& fused,
                                  const Placement& placement);

namespace gpu {

void retouch(cuda::Gpu& gpu, Image<float>& image, const std::vector<Blemish>& blemishes,
             const std::vector<Box>& blanks);
[[nodiscard]] std::vector<Blemish> find_dust(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan);
void clear(cuda::Gpu& gpu, Stack& stack);
void add_to_stack(cuda::Gpu& gpu, const Image<float>& gel, const Warp& warp, Levels levels, Stack& stack);
void finish_stack(cuda::Gpu& gpu, Index gels, Stack& stack);
[[nodiscard]] Readings read_spots(cuda::Gpu& gpu, const Image<float>& original, const Image<float>& fused,
                                  const Placement& placement);
}  // namespace gpu

}  // namespace biokern::gel
