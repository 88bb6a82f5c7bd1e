// Comparing gels: alignment, one set of spots measured on every gel, and differential expression.
#pragma once

#include "biokern/gel.hpp"

namespace biokern::gel {

/// The same spot on the reference gel and on another.
struct Landmark {
  Point reference;
  Point other;
};

/// A smooth map from the reference gel's pixels to another's: a bicubic B-spline.
struct Warp {
  /// Control points, row by row; the first lies one `spacing` before the pixel (0, 0) on each axis.
  std::vector<Point> controls;
  int columns = 0;
  double spacing = 1;
  /// The correlation of the two gels' spot patterns under the warp.
  double correlation = 1;
  /// What unrelated gels of this size stay below; a smaller one is easier to bend into agreement.
  double chance = 0;

  [[nodiscard]] Point operator()(Point reference) const;
};

/// Aligns two host images whose spots are bright and about `spot_sigma` wide on the reference.
///
/// Without landmarks it finds shifts of up to a quarter of the gel, 15% in scale and 8° of rotation; three or more
/// landmarks lift those limits. Trust the result if its `correlation` is above its `chance`.
[[nodiscard]] Warp align(Context& context, ImageView<const float> reference, ImageView<const float> other,
                         double spot_sigma, const std::vector<Landmark>& landmarks = {});

enum class Normalisation : std::uint8_t {
  automatic,  ///< `standard` if the study has one, else `median`.
  median,     ///< Each image's median log-ratio to the spots' means becomes zero.
  total,      ///< Each image's volumes get the same sum.
  standard,   ///< Ratios to the pooled standard on the same gel, then as `median`.
};

enum class Test : std::uint8_t {
  moderated,  ///< Smyth's t or F, whose variances borrow from all spots.
  welch,      ///< Welch's t for two groups; one-way ANOVA for more.
};

struct CompareOptions {
  Normalisation normalisation = Normalisation::automatic;
  Test test = Test::moderated;
  /// A spot is picked at this q or less, and this fold change or more.
  double max_q = 0.05;
  double min_fold_change = 1.5;
  /// For the fused image. The region and the edits refer to the first image.
  Options detection;
};

[[nodiscard]] OptionList describe(CompareOptions& options);

/// One image of a study.
struct Sample {
  std::string name;
  /// Empty for a DIGE pooled standard.
  std::string group;
  /// Images with the same non-empty name are channels of one gel, and share its alignment.
  std::string gel;
  std::vector<Landmark> landmarks;
};

/// Rows are spots, and columns samples.
using Matrix = std::vector<std::vector<double>>;

struct Difference {
  /// Of each later group against the first.
  std::vector<double> log2_fold_changes;
  double p = 1;
  /// Benjamini and Hochberg's adjusted p.
  double q = 1;
  /// The coefficient of variation within groups.
  double cv = 0;
  bool picked = false;
};

struct Statistics {
  /// In the order of their first samples.
  std::vector<std::string> groups;
  /// Normalised log2 volumes; NaN for standards.
  Matrix abundances;
  std::vector<Difference> differences;
  /// Each sample on the first two principal components, and their shares of the variance.
  std::vector<Point> components;
  Point explained;
  Normalisation normalisation = Normalisation::median;
};

/// Tests positive `volumes`. Throws InvalidInput without two groups of two or more samples each.
[[nodiscard]] Statistics test_differences(const std::vector<Sample>& samples, const Matrix& volumes,
                                          const CompareOptions& options = {});

struct Comparison {
  /// The mean of the aligned images on the first one's grid, with bright spots.
  Image<float> fused;
  /// Of the fused image, where every gel covers it.
  Result detection;
  std::vector<Warp> warps;
  /// In each image's own units. An absent spot gets the volume of one at the noise limit, so none is missing.
  Matrix volumes;
  Statistics statistics;
  CompareOptions settings;
};

/// `load(i)` gives the host image of `samples[i]`, and is called twice for each: only two are held at a time.
///
/// Throws InvalidInput for a bad design, or a gel that cannot be aligned.
[[nodiscard]] Comparison compare(Context& context, const std::vector<Sample>& samples,
                                 const std::function<Image<float>(Index)>& load, const CompareOptions& options = {},
                                 const std::vector<Edit>& edits = {});

/// The columns of volumes.csv, differential.csv and picking.csv. The last has the picked spots' places on every image.
[[nodiscard]] Table volume_table(const std::vector<Sample>& samples, const Comparison& comparison);
[[nodiscard]] Table differential_table(const Comparison& comparison);
[[nodiscard]] Table picking_table(const std::vector<Sample>& samples, const Comparison& comparison);
/// The spots by rising p.
[[nodiscard]] std::vector<std::size_t> ranking(const Statistics& statistics);

}  // namespace biokern::gel
