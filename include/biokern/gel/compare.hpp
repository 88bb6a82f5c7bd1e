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

/// Aligns two host images whose spots are bright and about `spot_sigma` wide on the reference. NaN is not gel.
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
  welch,      ///< Welch's t for two groups; with more, or with subjects or batches, the model's ordinary t or F.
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
  /// Each subject and each batch has a level of its own in the model. Give either for all samples or for none.
  std::string subject;
  std::string batch;
};

/// Rows are spots, and columns samples.
using Matrix = std::vector<std::vector<double>>;

struct Difference {
  /// Of each later group against the first.
  std::vector<double> log2_fold_changes;
  /// 1 for a spot that is not `tested`; NaN, like `q` and `cv`, if each group has one image.
  double p = 1;
  /// Benjamini and Hochberg's adjusted p.
  double q = 1;
  /// The coefficient of variation within groups.
  double cv = 0;
  bool picked = false;
  bool tested = true;
};

struct Statistics {
  /// In the order of their first samples.
  std::vector<std::string> groups;
  /// Normalised log2 volumes; NaN for standards and for excluded samples.
  Matrix abundances;
  std::vector<Difference> differences;
  /// Each sample on the first two principal components, and their shares of the variance.
  std::vector<Point> components;
  Point explained;
  Normalisation normalisation = Normalisation::median;
};

/// What plays no part in the normalisation and the test: a flag for each sample and each spot, or none.
struct Exclusions {
  std::vector<bool> samples;
  std::vector<bool> spots;
};

/// Fits a linear model of groups, subjects and batches to the logarithms of positive `volumes`, and tests the groups.
///
/// Throws InvalidInput with fewer than two groups, if only some have replicates, or if columns are confounded.
[[nodiscard]] Statistics test_differences(const std::vector<Sample>& samples, const Matrix& volumes,
                                          const CompareOptions& options = {}, const Exclusions& excluded = {});

/// How one image fared.
struct Part {
  /// A copy of another image is measured but not tested. A blank one has NaN for its volumes.
  enum class Use : std::uint8_t { tested, copy, blank };

  Use use = Use::tested;
  /// Of its stored values.
  Polarity polarity = Polarity::automatic;
  /// The median distance of its stronger spots from their places on the fused image, in that image's pixels.
  double residual = NAN;
  /// For each spot, whether its place on this image can be trusted.
  std::vector<bool> matched;
};

struct Comparison {
  /// The mean of the aligned images on the grid of the first that is not blank, with bright spots.
  Image<float> fused;
  /// Of the fused image, where every gel covers it.
  Result detection;
  /// From that grid to each image; the correlations are those with the reference.
  std::vector<Warp> warps;
  /// In each image's own units. An absent spot gets the volume of one at the noise limit, so none is missing.
  Matrix volumes;
  Statistics statistics;
  CompareOptions settings;
  std::vector<Part> parts;
  /// The sample to which the others were aligned: the one most like them, or the first with landmarks or a region.
  Index reference = 0;
};

/// `load(i)` gives the host image of `samples[i]`, which is only read. It is called a few times for each, one call at a
/// time, and only a few images are held at once. Every back end gives the same result.
///
/// Throws InvalidInput for a bad design, or a gel that cannot be aligned.
[[nodiscard]] Comparison compare(Context& context, const std::vector<Sample>& samples,
                                 const std::function<Image<float>(Index)>& load, const CompareOptions& options = {},
                                 const std::vector<Edit>& edits = {});

/// The columns of volumes.csv, differential.csv and picking.csv. The last has the picked spots' places on every image.
[[nodiscard]] Table volume_table(const std::vector<Sample>& samples, const Comparison& comparison);
[[nodiscard]] Table differential_table(const Comparison& comparison);
[[nodiscard]] Table picking_table(const std::vector<Sample>& samples, const Comparison& comparison);
/// The columns of positions.csv, with every spot on every image, and of images.csv.
[[nodiscard]] Table position_table(const std::vector<Sample>& samples, const Comparison& comparison);
[[nodiscard]] Table image_table(const std::vector<Sample>& samples, const Comparison& comparison);
/// The spots by rising p; without a test, by falling change.
[[nodiscard]] std::vector<std::size_t> ranking(const Statistics& statistics);

}  // namespace biokern::gel
