// Interactive tumour segmentation by minimum cut, in one slice or a volume. docs/tumor.md gives the energy.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "biokern/core.hpp"

namespace biokern::tumor {

enum class Seed : std::uint8_t { none, object, background };

enum class Preset : std::uint8_t {
  liver,  ///< Compact lesions, often of low contrast: the network alone gives the evidence.
  brain,  ///< Irregular lesions that stand out: the intensities in its outline count too.
};

struct Options {
  Method method = Method::best;
  Preset preset = Preset::liver;
  /// Weight of the evidence at each pixel against smoothness; follows the lesion's size when empty.
  std::optional<double> region_weight;
  /// Weight of the network's look at the box as drawn, against 1 for its look at a box fitted to the lesion. When
  /// empty, it falls as the box widens.
  std::optional<double> box_weight;
  /// Edge contrast in input units; estimated when empty.
  std::optional<double> sigma;
  /// Standard deviation of the denoising, in pixels along x.
  std::optional<double> blur;
  /// 4 or 8 in a slice; 6 or 26 in a volume.
  std::optional<int> neighbours;
  /// Pixels of this value lie outside the scanned field: they are background, and left out of the statistics.
  std::optional<double> padding;
};

[[nodiscard]] OptionList describe(Options& options);

/// An image and what else is known of it. Any image converts to one.
struct Scan {
  Scan() = default;
  template <std::convertible_to<ImageView<const float>> Pixels>
  Scan(const Pixels& image, const std::optional<Placement>& place = {}) : pixels(image), placement(place) {}

  ImageView<const float> pixels;
  /// With it, results do not depend on the order or direction in which the axes are stored.
  std::optional<Placement> placement;
  /// Further sequences, or PET beside CT: on the same grid, or all placed in the same patient coordinates.
  std::vector<Scan> channels;
};

/// `length` pixels of one row, from (x, y, z) to the right.
struct PixelRun {
  Index x = 0;
  Index y = 0;
  Index z = 0;
  Index length = 1;

  friend bool operator==(const PixelRun&, const PixelRun&) = default;
};

/// Pixels that the user painted. Where strokes overlap, the later one holds.
struct Stroke {
  Seed label = Seed::object;
  std::vector<PixelRun> runs;

  friend bool operator==(const Stroke&, const Stroke&) = default;
};

using biokern::SlicePoint;

/// The part of `run` inside `box`, in the box's own indices; its length is 0 if there is none.
[[nodiscard]] PixelRun clip(const PixelRun& run, const Box& box);

/// The distance between voxels along each axis, in pixels along x; 1 where the spacing is unknown.
[[nodiscard]] Vector3 relative_spacing(const Spacing& spacing_mm);

/// The pixels within half of `width` of the line through `path`. Throws InvalidInput unless it lies in one slice of
/// an image of `shape`.
[[nodiscard]] Stroke draw_stroke(Shape shape, Seed label, std::span<const SlicePoint> path, double width = 3);

/// An object and a background stroke, each if there is such a seed. Throws InvalidInput for other labels.
[[nodiscard]] std::vector<Stroke> strokes_of(Context& context, ImageView<const Seed> seeds);

/// What the user said about one lesion. Strokes count only inside the box.
struct Prompt {
  /// Its rim and everything outside are background. Without one, it is found around the object strokes; the
  /// paper's method then takes the whole image, and needs background strokes.
  std::optional<Box> box;
  /// The evidence comes from these and the box. A box needs none, except in the paper's method.
  std::vector<Stroke> strokes;
  /// Later strokes, which change the result around them but not the evidence.
  std::vector<Stroke> corrections;

  friend bool operator==(const Prompt&, const Prompt&) = default;
};

/// A box and a stroke from the lesion's longest diameter, drawn on its largest slice.
[[nodiscard]] Prompt prompt_from_diameter(Shape shape, const Spacing& spacing_mm, SlicePoint from, SlicePoint to);

/// Where sections and diameters lie. `unknown` is the stored slices of a scan without a placement.
enum class Plane : std::uint8_t { unknown, axial, coronal, sagittal, oblique };
[[nodiscard]] std::string to_string(Plane plane);

/// Lengths and volumes are NaN where the spacing that they need is unknown.
struct Measurements {
  Index voxels = 0;
  /// NaN also where the box is one slice thick.
  double volume_mm3 = 0;
  /// Of the largest section.
  double area_mm2 = 0;
  /// The greatest distance between two pixel centres in one slice; in pixels, in millimetres, and where.
  double diameter = 0;
  double diameter_mm = 0;
  SlicePoint diameter_from;
  SlicePoint diameter_to;
  Vector3 centre{};
  double mean_intensity = 0;
  double sd_intensity = 0;
  /// The extent square to the diameter, in its slice.
  double short_axis_mm = 0;
  /// Those slices are the ones nearest the patient's axial plane, or the box's only one; `normal` is the grid's axis
  /// across them.
  Plane plane = Plane::unknown;
  int normal = 2;
};

enum class Finding : std::uint8_t {
  found,
  doubtful,  ///< Look at it before using its measurements.
  absent,    ///< No lesion shows, and the mask is only the object strokes.
};
[[nodiscard]] std::string to_string(Finding finding);

struct Verdict {
  Finding finding = Finding::found;
  /// From 0 to 1: of the outline, or that the lesion is absent. NaN in the paper's method.
  double doubt = std::numeric_limits<double>::quiet_NaN();
  /// The lesion seems to go on beyond its box.
  bool touches_box = false;
};

struct Lesion {
  /// The part of the image that `mask` covers.
  Box box;
  /// 1 on the tumour; in host memory.
  Image<std::uint8_t> mask;
  Measurements measurements;
  /// With the automatic values filled in.
  Options settings;
  Verdict verdict;

  [[nodiscard]] Lesion copy() const {
    return {box, Image<std::uint8_t>::copy_of(mask), measurements, settings, verdict};
  }
};

/// One lesion under correction. Each change starts from the flow of the last, and gives the mask that `segment`
/// gives for `prompt()`. Warnings go to the context, which must outlive the session; the image need not.
class Session {
 public:
  /// Throws InvalidInput if the box leaves the image, is blank, or misses all of the object strokes.
  Session(Context& context, const Scan& scan, const Prompt& prompt, const Options& options = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Adds a stroke and solves again, without running the network. If that throws, the prompt and the lesion are as they
  /// were.
  const Lesion& correct(const Stroke& stroke);
  /// Takes back the last correction. Throws InvalidInput if there is none.
  const Lesion& undo();

  [[nodiscard]] const Lesion& lesion() const;
  [[nodiscard]] const Prompt& prompt() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

struct Result {
  /// On the image's grid, and where the image lives: 0, or the lesion's number from 1. Overlaps go to the earlier one.
  Image<std::uint8_t> mask;
  /// Without the voxels that went to an earlier lesion.
  std::vector<Lesion> lesions;
  /// Those of the first lesion.
  Options settings;
};

/// Separates up to 255 lesions from their surroundings. Equal cuts resolve to the smallest object on every back end.
[[nodiscard]] Result segment(Context& context, const Scan& scan, std::span<const Prompt> prompts,
                             const Options& options = {});
/// One lesion, with its strokes as an image of labels.
[[nodiscard]] Result segment(Context& context, const Scan& scan, ImageView<const Seed> seeds, std::optional<Box> box,
                             const Options& options = {});

/// 0, or the number from 1 of one of `lesions`, which must not overlap.
[[nodiscard]] Image<std::uint8_t> mask_of(Context& context, std::span<const Lesion> lesions, Shape shape,
                                          Memory memory = Memory::host);

/// Warns if an object seed lies outside every box, as `segment` does.
void warn_of_stray_seeds(Context& context, std::span<const Prompt> prompts);

/// A row for each lesion: the columns of lesions.csv.
[[nodiscard]] Table to_table(const Result& result);

struct Agreement {
  double dice = 0;
  /// The paper's overlap rate: the share of the truth that was found.
  double overlap = 0;
  /// From the border voxels of each mask to the nearest of the other, pooled: their mean, 95th percentile and maximum.
  /// NaN if a mask is empty.
  double mean_distance = 0;
  double distance_95 = 0;
  double hausdorff = 0;
  /// Whether the distances are millimetres; they are voxels if the truth's spacing is unknown.
  bool in_mm = false;
};

/// Compares the non-zero voxels of two masks in host memory.
[[nodiscard]] Agreement compare(ImageView<const std::uint8_t> found, ImageView<const std::uint8_t> truth);

/// Compares a result with the truth, which is in host memory: only on the lesions' slices if each box is one slice
/// thick. Warns if some of that truth lies outside every box.
[[nodiscard]] Agreement compare(Context& context, const Result& result, ImageView<const std::uint8_t> truth);

/// The smoothed, closed surfaces of the lesions, in patient coordinates if `geometry` has a placement.
/// Throws InvalidInput if a spacing is unknown.
[[nodiscard]] Mesh surface(std::span<const Lesion> lesions, const Geometry& geometry);

}  // namespace biokern::tumor
