// Protein spot detection on 2-D gels, after Xiong et al. 2016 (doi:10.7507/1001-5515.20160016).
#pragma once

#include "biokern/core.hpp"

namespace biokern::gel {

/// Whether spots are darker or brighter than the gel.
enum class Polarity : std::uint8_t { automatic, dark, bright };

struct Options {
  /// Both values run the paper's pipeline.
  Method method = Method::best;
  Polarity polarity = Polarity::automatic;
  /// The standard deviation of a typical spot, in pixels; estimated when empty.
  std::optional<float> spot_sigma;
  /// The least height of a spot, in standard deviations of the smoothed image's noise.
  float min_height = 3;
};

[[nodiscard]] OptionList describe(Options& options);

/// Values are in the input's units, and positive for either polarity.
struct Spot {
  /// The centroid of the smoothed spot.
  double x = 0;
  double y = 0;
  /// Pixels inside the outline.
  Index area = 0;
  /// The smoothed peak above the background.
  double height = 0;
  /// The sum over the outline of the unsmoothed values, less the background.
  double volume = 0;
  /// The mean of the gel's own value under the spot.
  double background = 0;
  /// Several pixels reach the image's extreme value, so height and volume are too low.
  bool saturated = false;
};

struct Result {
  /// In raster order of their peaks; the parts of a split spot follow each other.
  std::vector<Spot> spots;
  /// 0 for background, i + 1 inside the outline of `spots[i]`. Lives where the input does.
  Image<std::int32_t> labels;
  Options settings;
};

/// Finds and outlines the spots of one slice of linear values.
///
/// Spots and labels are identical on every back end. A flat image has no spots. Throws InvalidInput for an empty
/// image, several slices, NaN or infinity.
[[nodiscard]] Result detect(Context& context, ImageView<const float> image, const Options& options = {});

/// The columns of spots.csv: id, x, y, area, height, volume, percent_volume, background, saturated.
[[nodiscard]] Table to_table(const std::vector<Spot>& spots);

}  // namespace biokern::gel
