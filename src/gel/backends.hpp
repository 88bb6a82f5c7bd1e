// The back ends of spot detection. Each runs either method on a checked image.
#pragma once

#include "core/dispatch.hpp"
#include "gel/plan.hpp"

namespace biokern::gel {

/// A back end's answer.
struct Detection {
  Quantiser quantiser;
  Floor floor;
  Image<std::int32_t> labels;
  std::vector<Sums> sums;
  /// One for each spot, or none.
  std::vector<Model> models;
  /// The standard deviation of the pixels' noise, in levels.
  double noise = 0;
};

namespace reference {
[[nodiscard]] Detection detect_paper(Context& context, ImageView<const float> image, const Plan& plan);
[[nodiscard]] Detection detect_best(Context& context, ImageView<const float> image, const Plan& plan);
}  // namespace reference

namespace cpu {
[[nodiscard]] Detection detect_paper(Context& context, ImageView<const float> image, const Plan& plan);
[[nodiscard]] Detection detect_best(Context& context, ImageView<const float> image, const Plan& plan);
}  // namespace cpu

namespace gpu {
[[nodiscard]] Detection detect_paper(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan);
[[nodiscard]] Detection detect_best(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan);
}  // namespace gpu

/// Throws InvalidInput unless `shape` is one slice, of a size that the detector takes.
void require_gel_size(Shape shape);

/// `detect` on the `body` of the options' region, if that is known, and without a word about what it leaves out.
[[nodiscard]] Result detect_on(Context& context, ImageView<const float> image, const std::optional<Body>& body,
                               const Options& options, const std::vector<Edit>& edits = {});

}  // namespace biokern::gel
