// Strain elastography: tissue motion between ultrasound RF frames, by coupled sub-sample tracking.
//
// A frame holds beamformed RF: x is the line and y the sample, so rows run across the beams.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "biokern/core.hpp"

namespace biokern::strain {

/// How the correlation peak is located between samples and lines.
enum class Estimator : std::uint8_t {
  coupled,    ///< The centre of an ellipse fitted to a contour of the quarter-sample surface.
  quadratic,  ///< A 3x3 quadratic at the top of that surface.
  parabolic,  ///< One parabola for each axis through whole lags.
};

/// How the passes after the first search improve the field.
enum class Refinement : std::uint8_t {
  automatic,  ///< `windows` for the paper's method, without warps, or if an estimator or level is chosen.
  global,     ///< All nodes at once, under a robust penalty on bending.
  windows,    ///< Each node by the estimator.
};

struct Options {
  Method method = Method::best;
  Estimator estimator = Estimator::coupled;
  /// The window that is matched; odd in samples and lines. Millimetres round to the nearest odd size.
  Extent kernel{61, 11};
  /// The distance between nodes.
  Extent step{20, 4};
  /// The largest displacement sought. When empty it is found automatically, or is 5x5 for the paper's method.
  std::optional<Extent> search;
  /// Passes that warp the second frame and estimate again. When empty, 3; 2 for `windows`; or 0 for the paper's method.
  std::optional<int> warps;
  /// Height of the fitted contour, as a share of the peak. When empty, 0.95, or 0.9 for the paper's method.
  std::optional<double> level;
  /// Nodes that correlate less are filled in from their neighbours and marked invalid.
  double min_correlation = 0.7;
  /// Nodes in the least-squares slope that gives strain; odd.
  int strain_window = 5;
  /// When empty, these two follow from the frames' spacing, if they have one.
  std::optional<double> sampling_rate_hz;
  std::optional<double> pitch_mm;
  double sound_speed_m_s = 1540;
  /// For a convex or phased probe: the angle between the outer lines, and the distance from their apex to the first
  /// sample. Without them the lines are taken as parallel.
  std::optional<double> sector_degrees;
  std::optional<double> apex_mm;
  Refinement refinement = Refinement::automatic;
};

[[nodiscard]] OptionList describe(Options& options);

/// Fields on the grid of nodes, in host memory: x counts nodes across the beams and y along them.
struct Result {
  /// Where the rows and columns of nodes lie in the first frame.
  std::vector<Index> samples;
  std::vector<Index> lines;
  /// Millimetres between the frames' lines (x) and samples (y), where known. A sector has no x.
  Spacing spacing_mm;

  /// Displacement in samples and lines, finite everywhere: post(p + u) matches pre(p).
  Image<float> axial;
  Image<float> lateral;
  /// Along and across the beams. Compression is negative. Shear is NaN unless both spacings are known.
  Image<float> axial_strain;
  Image<float> lateral_strain;
  Image<float> shear_strain;
  /// The peak of the normalised correlation.
  Image<float> correlation;
  /// 0 where the displacement was filled in.
  Image<std::uint8_t> valid;

  /// Over the nodes that have an echo.
  double valid_share = 0;
  double mean_correlation = 0;
  /// The share of valid nodes where no ellipse fitted and the quadratic stood in.
  double fallback_share = 0;
  /// From 0 to 1: high where the pair both correlates and holds more strain than noise.
  double quality = 0;
  /// The options with sizes in samples and lines, and every automatic value filled in.
  Options settings;
  /// Of the frames.
  Index line_count = 0;
};

/// Measures the motion from `pre` to `post`, and the strain.
///
/// Back ends agree within 0.001 sample on 99.9% of valid nodes. Unrelated frames give a warning and no valid node.
/// Throws InvalidInput for frames that differ in shape, are smaller than the kernel, are blank, hold NaN or are not RF.
[[nodiscard]] Result track(Context& context, ImageView<const float> pre, ImageView<const float> post,
                           const Options& options = {});

/// A displacement field in millimetres; NaN where the spacing is unknown.
[[nodiscard]] Image<float> axial_mm(const Result& result);
[[nodiscard]] Image<float> lateral_mm(const Result& result);

/// Where a line and a sample lie, in millimetres; NaN where the spacing is unknown. y runs along the central beam from
/// its first sample, and x from that beam towards the last line.
[[nodiscard]] Point position_mm(const Result& result, double line, double sample);

/// On the result's nodes, in the axes of `position_mm`, whose y is z here.
struct Cartesian {
  Image<float> x_mm;
  Image<float> z_mm;
  Image<float> strain_xx;
  Image<float> strain_zz;
  Image<float> strain_xz;
  /// These need the shear.
  Image<float> principal_strain_min;
  Image<float> principal_strain_max;
};

[[nodiscard]] Cartesian to_cartesian(const Result& result);

/// Axial strain over the valid nodes of a region.
struct RegionStatistics {
  Index nodes = 0;
  double mean = 0;
  double deviation = 0;
  /// |mean| / deviation.
  double snr = 0;
};

struct Contrast {
  RegionStatistics target;
  RegionStatistics background;
  /// Background strain over target strain: above 1 for a stiff target.
  double strain_ratio = 0;
  /// sqrt(2 (m1 - m2)^2 / (s1^2 + s2^2)).
  double cnr = 0;
  /// On the line between the regions' centres, the distance in which the strain makes 10 to 90% of its change. Blur
  /// raises it along with the CNR. NaN without both spacings, or without such an edge.
  double edge_width_mm = 0;
};

/// `region` is in the frame's lines (x) and samples (y). Throws InvalidInput if it holds under two valid nodes.
[[nodiscard]] RegionStatistics measure(const Result& result, const Box& region);
[[nodiscard]] Contrast compare(const Result& result, const Box& target, const Box& background);

/// Tracks frames as they arrive, and sums their motion along the moving tissue.
///
/// From the third frame on, `push` allocates only to widen the search or to issue a warning.
class Stream {
 public:
  /// For frames of `shape`. `context` must outlive the stream.
  Stream(Context& context, Shape shape, const Options& options = {}, Spacing spacing_mm = {});
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// Takes the next frame; false for the first, which has nothing to be compared with. A refused frame changes nothing.
  bool push(ImageView<const float> frame);
  /// From the frame before the latest to the latest.
  [[nodiscard]] const Result& pair() const;
  /// From the first frame to the latest, on the first frame's nodes. A node is valid if it was so in every pair, and
  /// its correlation is the lowest that it met.
  [[nodiscard]] const Result& total() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct PairScore {
  Index pre = 0;
  Index post = 0;
  double quality = 0;
  double mean_correlation = 0;
  double valid_share = 0;
  /// Over the valid nodes.
  double mean_axial_strain = 0;
};

[[nodiscard]] PairScore score_of(const Result& result, Index pre, Index post);
/// By quality, and among equals by frame.
void sort_best_first(std::span<PairScore> pairs);
/// Scores every pair of slices of `frames` that lie at most `max_gap` apart, best first.
[[nodiscard]] std::vector<PairScore> rank_pairs(Context& context, ImageView<const float> frames, Index max_gap,
                                                const Options& options = {});
[[nodiscard]] Table to_table(std::span<const PairScore> pairs);

/// RF rebuilt from baseband data.
struct Modulated {
  Image<float> rf;
  /// A whole multiple of the rate of the IQ data, at least five times its demodulation frequency.
  double sampling_rate_hz = 0;
};

/// Undoes the demodulation iq(t) = analytic(t) exp(-2 pi i f t). Every slice of `iq` is a frame in host memory.
[[nodiscard]] Modulated modulate(ImageView<const std::complex<float>> iq, double sampling_rate_hz,
                                 double demodulation_hz);

/// How complex samples stand to the analytic signal a(t), for a demodulation frequency f.
enum class IqForm : std::uint8_t {
  automatic,
  baseband,   ///< a(t) exp(-2 pi i f t).
  conjugate,  ///< The same with Q of the other sign.
  modulated,  ///< a(t) itself, or its conjugate.
};

/// The mean turn from one sample to the next, in cycles from -0.5 to 0.5. Frames lie in host memory.
[[nodiscard]] double mean_frequency(ImageView<const std::complex<float>> iq);
/// Frames of any form but `automatic` as baseband. `cycles` is f over the sampling rate.
[[nodiscard]] Image<std::complex<float>> to_baseband(ImageView<const std::complex<float>> iq, IqForm form,
                                                     double cycles);
/// Tells the form from the spectrum, and from which one lets `pre` be tracked best to `post`; that may be empty. Warns
/// where it has to assume baseband.
[[nodiscard]] IqForm find_iq_form(Context& context, ImageView<const std::complex<float>> pre,
                                  ImageView<const std::complex<float>> post, double cycles);

/// The log-compressed envelope of a frame in host memory: 255 at the strongest echoes, 0 at `range_db` below them.
[[nodiscard]] Image<std::uint8_t> b_mode(ImageView<const float> frame, double range_db = 50);

}  // namespace biokern::strain
