// Protein spot detection on 2-D gels, after Xiong et al. 2016 (doi:10.7507/1001-5515.20160016).
#pragma once

#include <cmath>

#include "biokern/core.hpp"

namespace biokern::gel {

/// Whether spots are darker or brighter than the gel.
enum class Polarity : std::uint8_t { automatic, dark, bright };

struct Options {
  Method method = Method::best;
  Polarity polarity = Polarity::automatic;
  /// The standard deviation of a typical spot, in pixels; estimated when empty.
  std::optional<float> spot_sigma;
  /// How far a spot must stand out, in standard deviations of the noise: 5 when empty, or 3 in paper mode.
  std::optional<float> threshold;
  /// Measure by fitting; otherwise, and always in paper mode, by summing inside the outlines.
  bool fit = true;
  /// The part to analyse, all of it; else the gel is found in the scan. Positions and labels still refer to the whole
  /// image.
  std::optional<Box> region;
  /// For a transmission scan, the value of clear film: pixels become optical densities, -log10(value / white).
  std::optional<float> white;
};

[[nodiscard]] OptionList describe(Options& options);

/// A reviewer's change to the detected spots. A point names the spot whose peak is nearest, within three spot sigmas.
struct Edit {
  enum class Kind : std::uint8_t {
    add,     ///< A new spot at each point.
    remove,  ///< The spot at each point goes.
    split,   ///< The spot at the points' mean gives way to one at each point.
    merge,   ///< The spots at the points become one.
  };

  Kind kind = Kind::add;
  std::vector<Point> points;
};

/// Values are in the input's units, and positive for either polarity.
struct Spot {
  double x = 0;
  double y = 0;
  /// Pixels inside the outline.
  Index area = 0;
  /// Above the background.
  double height = 0;
  /// The sum of the fitted spot over all pixels; without a fit, that of the values inside the outline less the
  /// background.
  double volume = 0;
  /// The gel's own value under the spot.
  double background = 0;
  /// Height over the pixels' noise.
  double signal_to_noise = 0;
  /// The fitted Gaussian's standard deviations, and the share of its peak at which the top is flat; NaN without a fit.
  double sigma_x = NAN;
  double sigma_y = NAN;
  double flat_share = NAN;
  /// The top is cut off, so height and volume are too low.
  bool saturated = false;
  /// A neighbour lies within twice the sum of their sigmas.
  bool overlapping = false;
  /// It lies within two sigmas of the analysed area's edge.
  bool at_edge = false;
};

struct Result {
  /// In raster order of their peaks; in paper mode the parts of a split spot follow each other.
  std::vector<Spot> spots;
  /// 0 for background, i + 1 inside the outline of `spots[i]`. On the GPU if the input is, unless `region` or `white`
  /// is set.
  Image<std::int32_t> labels;
  Options settings;
  /// What was taken for borders, a dye front, a marker lane or writing. The boxes do not overlap.
  std::vector<Box> left_out;
};

/// Finds, outlines and measures the spots of one slice of linear values, with `edits` applied in order.
///
/// Every back end gives the same result. A flat image has no spots. Throws InvalidInput for an empty image, several
/// slices, NaN, infinity, or an edit that names no spot.
[[nodiscard]] Result detect(Context& context, ImageView<const float> image, const Options& options = {},
                            const std::vector<Edit>& edits = {});

/// The columns of spots.csv.
[[nodiscard]] Table to_table(const Result& result);

/// A spot of known isoelectric point, molecular weight or both.
struct KnownSpot {
  Point position;
  std::optional<double> pi;
  std::optional<double> weight_kda;
};

/// Adds the columns `pi` and `weight_kda` to a table with `x` and `y`: pI is piecewise linear in x between the known
/// spots, and the logarithm of weight in y. Throws InvalidInput if a quantity is known at only one place, or turns
/// back.
void calibrate(Table& table, const std::vector<KnownSpot>& known);

}  // namespace biokern::gel
