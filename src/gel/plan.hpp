// What the back ends share: the parameters, and the few decisions that are made on the host.
#pragma once

#include "biokern/gel.hpp"
#include "gel/body/body.hpp"
#include "gel/model.hpp"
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
  float threshold = 0;
  double spot_sigma = 0;
  /// The input holds whole numbers, whose rounding is noise.
  bool is_whole = false;
  bool fit = false;
  /// In the analysed image's own pixels.
  std::vector<Edit> edits;
  Body body;
  /// Of the analysed image.
  Shape shape;
};

/// For the pixels of `region`, which `image` is. `settings` has its automatic values filled in.
[[nodiscard]] Plan plan_for(Context& context, ImageView<const float> image, const Options& settings,
                            std::vector<Edit> edits, const Box& region, Body body);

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
  Level sigma = 0;
};

[[nodiscard]] Floor find_floor(const Plan& plan, std::span<const Level> sample);

/// A pixel that is the greatest in its window, and above the threshold.
struct Candidate {
  std::uint32_t pixel = 0;
  std::uint32_t height = 0;
};

/// The 8-connected groups of `candidates`, each starting with the member nearest to its centroid.
[[nodiscard]] std::vector<std::vector<Candidate>> plateaus_of(Shape shape, std::vector<Candidate> candidates);

/// Where a spot is, before it has an outline.
struct Marker {
  std::uint32_t pixel = 0;
  /// The radius of its flat top, or of the markers merged into it; 0 for an ordinary peak.
  float extent = 0;
  bool is_flat = false;
  /// It is no spot, and stays only until the edits, which may name it, are done.
  bool is_void = false;
};

/// Applies the plan's edits, drops what is void or not on the gel, and puts the markers in raster order with at most
/// one on a pixel.
void finish_markers(const Plan& plan, Shape shape, std::vector<Marker>& markers);
[[nodiscard]] std::vector<std::uint32_t> pixels_of(const std::vector<Marker>& markers);

/// The paper's inner markers, as pixel indices in rising order: the middle of each plateau of candidates, and of any
/// two closer than the peak radius only the higher, or else the earlier.
[[nodiscard]] std::vector<std::uint32_t> choose_markers(const Plan& plan, Shape shape,
                                                        std::vector<Candidate> candidates);

}  // namespace biokern::gel
