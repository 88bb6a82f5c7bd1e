// The lumen of a vessel in every frame of an intravascular OCT pullback.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "biokern/core.hpp"

namespace biokern::lumen {

/// A contour has one point a degree, from the +x axis towards +y: clockwise on the screen.
inline constexpr int kRays = 360;
/// The unit vector of each ray.
[[nodiscard]] const std::array<Point, kRays>& directions();

/// No OCT console's pixels are larger.
inline constexpr double kCoarsestPixelMm = 0.1;

/// Frames before scan conversion: a row is one A-line, and the rows cover one turn.
struct PolarLayout {
  /// The distance of the first column from the axis, in columns.
  double first_sample = 0;
  /// The direction of the seam line, as for a contour.
  double first_degrees = 0;
  bool clockwise = true;
  /// Empty, or for each frame the columns by which its `first_sample` is larger.
  std::vector<Index> drift;
  /// Empty, or for each frame the row of its seam line, which is otherwise the first.
  std::vector<Index> seam;
  /// Empty, or for each frame how many rows make its turn; the rest are padding.
  std::vector<Index> lines;
};

/// 8-bit grey or colour frames, in memory or read on demand.
struct Pullback {
  /// Writes the pixels of one frame without gaps. Several threads call it at once, and some frames are read twice.
  using Reader = std::function<void(Index frame, std::uint8_t* pixels)>;

  /// Views must outlive the pullback. They may lie in host, pinned or device memory.
  Pullback(ImageView<const std::uint8_t> grey);
  Pullback(ImageView<const Rgb> colour);
  template <class Pixel>
  Pullback(ImageView<Pixel> frames) : Pullback(ImageView<const Pixel>(frames)) {}
  /// `channel_count` is 1 or 3. Only a few frames are in memory at a time.
  Pullback(Shape extent, int channel_count, Reader reader, Spacing spacing = {});

  /// z counts frames.
  Shape shape;
  int channels = 1;
  /// x is the pixel size, or the distance between the samples of an A-line; z is the frame pitch.
  Spacing spacing_mm;
  /// Empty for Cartesian frames.
  std::optional<PolarLayout> polar;
  /// Either of these holds the frames; a row of `bytes` has `shape.x * channels` of them.
  ImageView<const std::uint8_t> bytes;
  Reader read;
  /// Empty, or each frame's distance from the first, in rising order; `spacing_mm.z` is then the mean step.
  std::vector<double> positions_mm;
  /// The frames in which the catheter moved: the summary's range, unless the corrections give one.
  std::optional<Range> moving;
};

/// A frame in host memory without gaps: the caller's own if it is so, else a copy in `scratch`.
[[nodiscard]] const std::uint8_t* host_frame(Context& context, const Pullback& pullback, Index frame,
                                             Image<std::uint8_t>& scratch);

struct Options {
  Method method = Method::best;
  /// These two override the pullback's spacing.
  std::optional<double> pixel_size_mm;
  std::optional<double> frame_pitch_mm;
  /// The catheter's axis in Cartesian frames. Found when empty; the paper's method then takes the middle of the frame.
  std::optional<Point> centre;
  /// No contour comes nearer to the axis. Found when empty, or 0.45 for the paper's method.
  std::optional<double> sheath_radius_mm;
  /// Bridges each shadow from its own frame alone, as the paper's method does.
  bool independent_frames = false;
  /// Also finds the struts of a metal stent.
  bool stent = false;
  /// With its coating. OCT shows only a strut's near face.
  double strut_thickness_mm = 0.1;
};

[[nodiscard]] OptionList describe(Options& options);

/// A reviewer's changes. The same corrections give the same result on every run.
struct Corrections {
  /// The contour of `frame` passes through `point`.
  struct Pin {
    Index frame = 0;
    Point point;

    friend bool operator==(const Pin&, const Pin&) = default;
  };

  std::vector<Pin> pins;
  /// These frames, and those outside `range`, keep their numbers but stay out of the summary.
  std::vector<Index> excluded;
  std::optional<Range> range;
  /// These frames were looked at: they count in the summary and are not flagged, whatever their doubts.
  std::vector<Index> accepted;
  /// One or two frames that stand for the healthy vessel; chosen automatically if empty.
  std::vector<Index> references;

  friend bool operator==(const Corrections&, const Corrections&) = default;
};

/// Why a frame needs a look.
struct Doubts {
  /// Too little of the wall shows a clear edge.
  bool weak_edge = false;
  bool side_branch = false;
  bool blood = false;
  bool guide_catheter = false;
  /// The frame is blank, or no imaging catheter was found: it may not be OCT at all.
  bool not_oct = false;
  /// The wall touches the catheter all round, so the lumen may be smaller than it can show.
  bool tight = false;
  /// Much of the wall lies outside the picture.
  bool beyond_field = false;

  [[nodiscard]] bool any() const { return *this != Doubts{}; }
  friend bool operator==(const Doubts&, const Doubts&) = default;
};

/// "side_branch blood"; empty without doubts.
[[nodiscard]] std::string to_string(const Doubts& doubts);

struct Frame {
  double area_mm2 = 0;
  /// Chords through the centroid.
  double min_diameter_mm = 0;
  double max_diameter_mm = 0;
  /// (longest - shortest) / longest.
  double eccentricity = 0;
  /// The part of the contour that crosses shadows.
  double bridged_degrees = 0;
  /// The share of the rays outside the widest shadow that meet a clear edge.
  double confidence = 0;
  Doubts doubts;
  /// False in the guide catheter, in blank frames, and where blood or shadows hide most of the wall.
  bool shows_lumen = true;
  /// These two by the corrections.
  bool excluded = false;
  bool accepted = false;
  /// Its distance from the first frame, and the stretch of vessel that it stands for; NaN without a frame pitch.
  double position_mm = NAN;
  double length_mm = NAN;

  [[nodiscard]] bool flagged() const { return doubts.any() && !accepted; }
  [[nodiscard]] bool in_summary() const { return (shows_lumen || accepted) && !excluded; }
};

struct Site {
  Index frame = 0;
  double area_mm2 = 0;
};

/// What a lesion's figures rest on.
struct Cautions {
  bool doubtful_minimum = false;
  bool doubtful_reference = false;
  /// The lesion or an automatic reference reaches the first or last frame of the summary.
  bool pullback_end = false;
};

/// "doubtful_minimum pullback_end"; empty without cautions.
[[nodiscard]] std::string to_string(const Cautions& cautions);

/// A narrowing, against the vessel around it. A value is empty where it needs a missing reference or frame pitch.
struct Lesion {
  std::optional<Site> minimum;
  /// The largest lumen within 10 mm before and after the minimum, away from side branches; or the reviewer's choice.
  std::optional<Site> reference_before;
  std::optional<Site> reference_after;
  /// 1 - minimum / mean reference, of the areas and of the diameters of circles with those areas.
  std::optional<double> area_stenosis;
  std::optional<double> diameter_stenosis;
  /// The stretch around the minimum that stays under 80% of the mean reference.
  Range frames{0, 0};
  std::optional<double> lesion_length_mm;
  Cautions cautions;
};

/// The smallest lumen of the frames that are `in_summary`, flagged or not, and what surrounds it.
struct Summary : Lesion {
  /// A frame that is smaller still, but shows no lumen; it comes with a warning.
  std::optional<Site> flagged_minimum;
  std::optional<double> volume_mm3;
  /// In the order of their frames: each narrowing that loses a fifth of its references' area.
  std::vector<Lesion> lesions;
};

struct Strut {
  Index frame = 0;
  /// Of its near face, from the catheter's axis.
  double degrees = 0;
  double radius_mm = 0;
  /// Of that face from the contour: positive in the wall, and negative in the lumen.
  double distance_mm = 0;
  /// It stands more than 0.05 mm clear of the wall.
  bool malapposed = false;
};

/// Frames in a row with malapposed struts.
struct Malapposition {
  Range frames;
  Index struts = 0;
  /// Between the back of a strut and the wall.
  double largest_gap_mm = 0;
};

struct Stent {
  /// By frame, then by angle.
  std::vector<Strut> struts;
  /// For each frame, the area within the struts; NaN where they do not surround the lumen.
  std::vector<double> areas_mm2;
  /// From the first stented frame to the last.
  Range frames{0, 0};
  std::optional<Site> minimum;
  /// The largest lumen within 5 mm of each end, away from side branches; or the reviewer's choice.
  std::optional<Site> reference_before;
  std::optional<Site> reference_after;
  /// minimum / mean reference.
  std::optional<double> expansion;
  std::vector<Malapposition> malappositions;
};

struct Result {
  /// The distance of the wall from the axis: x is the ray and y the frame.
  Image<float> radii_mm;
  std::vector<Frame> frames;
  Summary summary;
  /// If the options asked for it.
  std::optional<Stent> stent;
  /// Of the pullback.
  Shape shape;
  std::optional<PolarLayout> polar;
  /// The radius that was searched.
  double field_radius_mm = 0;
  /// The options with every automatic value filled in.
  Options settings;
};

/// Is shown each frame that `Pullback::read` decodes for tracing, which saves decoding it again. Several threads call
/// it at once. Of the result, only the shape, the polar layout, the field's radius and the settings are known by then.
using Watcher = std::function<void(const Result& result, Index frame, const std::uint8_t* pixels)>;

/// Outlines and measures the lumen. The result is identical on every back end.
///
/// Throws InvalidInput without a pixel size, if the frames end within 1 mm of the axis, or if a correction lies outside
/// the pullback.
[[nodiscard]] Result segment(Context& context, const Pullback& pullback, const Options& options = {},
                             const Corrections& corrections = {}, const Watcher& watcher = {});

/// The pixel of `frame` that lies `radius_mm` from the axis, in the direction `degrees`.
[[nodiscard]] Point pixel_at(const Result& result, Index frame, double degrees, double radius_mm);
/// In the input's pixels; the last point joins the first.
[[nodiscard]] std::array<Point, kRays> contour(const Result& result, Index frame);
/// 1 inside the lumen, on the input's grid.
[[nodiscard]] Image<std::uint8_t> mask(Context& context, const Result& result, Memory memory = Memory::host);
/// Some frames of that mask.
[[nodiscard]] Image<std::uint8_t> mask(Context& context, const Result& result, Range frames,
                                       Memory memory = Memory::host);
/// A closed tube along a straight axis through the frames of the summary. Throws InvalidInput without a frame pitch,
/// or without such a frame.
[[nodiscard]] Mesh mesh(const Result& result);
/// One row a frame.
[[nodiscard]] Table to_table(const Result& result);
[[nodiscard]] Table lesions_table(const Result& result);
/// These two have no rows without a stent.
[[nodiscard]] Table struts_table(const Result& result);
[[nodiscard]] Table malappositions_table(const Result& result);

}  // namespace biokern::lumen
