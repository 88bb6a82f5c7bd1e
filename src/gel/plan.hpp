// What the back ends share: the parameters, the few decisions that are made on the host, and their entry points.
#pragma once

#include "biokern/gel.hpp"
#include "core/dispatch.hpp"
#include "gel/rules.hpp"

namespace biokern::gel {

/// The pipeline's parameters, worked out once from the options.
struct Plan {
  Polarity polarity = Polarity::dark;
  ops::Taps taps{};
  /// Half the side of the top-hat's square.
  Index ground_radius = 0;
  /// The paper's minR: the least distance between two peaks.
  Index peak_radius = 0;
  float min_height = 0;
};

/// The least and greatest pixel.
struct Span {
  float low = 0;
  float high = 0;
};

/// Throws InvalidInput, about the first bad pixel of `image`, unless the span is finite.
[[nodiscard]] Quantiser quantiser_for(Context& context, const Plan& plan, Span span, ImageView<const float> image);

/// The top-hat's noise is judged from every `sample_step`-th pixel.
[[nodiscard]] Index sample_step(Shape shape);
[[nodiscard]] std::vector<Level> sample_of(const Image<Level>& top_hat);

/// Levels of the top-hat.
struct Floor {
  /// Where bare gel lies: the opening follows the troughs of the noise, not its middle.
  Level residual = 0;
  /// A peak must be above this.
  Level threshold = 0;
};

[[nodiscard]] Floor find_floor(const Plan& plan, std::span<const Level> sample);

/// A pixel that is the greatest in its window, and above the threshold.
struct Candidate {
  std::uint32_t pixel = 0;
  std::uint32_t height = 0;
};

/// The inner markers, as pixel indices in rising order: the middle of each plateau of candidates, and of any two closer
/// than the peak radius only the higher, or else the earlier.
[[nodiscard]] std::vector<std::uint32_t> choose_markers(const Plan& plan, Shape shape,
                                                        std::vector<Candidate> candidates);

/// A back end's answer.
struct Detection {
  Quantiser quantiser;
  Floor floor;
  Image<std::int32_t> labels;
  std::vector<Sums> sums;
};

[[nodiscard]] Detection detect_reference(Context& context, ImageView<const float> image, const Plan& plan);
[[nodiscard]] Detection detect_cpu(Context& context, ImageView<const float> image, const Plan& plan);
[[nodiscard]] Detection detect_cuda(cuda::Gpu& gpu, ImageView<const float> image, const Plan& plan);

}  // namespace biokern::gel
