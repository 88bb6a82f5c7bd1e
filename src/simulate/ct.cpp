#include "biokern/simulate/ct.hpp"

#include <cmath>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::simulate {
namespace {

constexpr double kFieldMm = 360;
/// Positions are millimetres from the middle of the volume.
constexpr Vector3 kTumourCentre{-62, -8, 0};

/// Roughly the distance outside an ellipse; negative within.
double outside(double x, double y, double half_width, double half_height) {
  return (std::sqrt(x * x / (half_width * half_width) + y * y / (half_height * half_height)) - 1) *
         std::min(half_width, half_height);
}

class Anatomy {
 public:
  explicit Anatomy(const CtOptions& options) : radius_(options.diameter_mm / 2), contrast_(options.contrast_hu) {
    Random random(options.seed);
    for (auto& lobe : lobes_)
      lobe = {random.normal(0, 1.8), random.normal(0, 1.8), random.normal(0, 1.8), random.uniform(0, 7)};
    for (auto& vessel : vessels_) {
      const double angle = random.uniform(0, 2 * std::numbers::pi);
      const double distance = radius_ * 1.2 + random.uniform(2, 26);
      vessel = {kTumourCentre[0] + distance * std::cos(angle), kTumourCentre[1] + distance * std::sin(angle),
                random.uniform(-0.3, 0.3), random.uniform(1.2, 3.5)};
    }
  }

  [[nodiscard]] double outside_tumour(const Vector3& p) const {
    const Vector3 v{p[0] - kTumourCentre[0], (p[1] - kTumourCentre[1]) * 1.15, p[2] * 1.1};
    const double length = std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) + 1e-9;
    if (length > 2 * radius_) return length - radius_;
    double swell = 1;
    for (const auto& lobe : lobes_)
      swell += 0.06 * std::sin((lobe[0] * v[0] + lobe[1] * v[1] + lobe[2] * v[2]) / length + lobe[3]);
    return length - radius_ * swell;
  }

  [[nodiscard]] double density(const Vector3& p) const {
    const auto [x, y, z] = p;
    double value = -1000;
    // Tissues fade into each other over 2 mm, as partial volume makes them.
    const auto lay = [&](double distance, double hu) {
      value += (hu - value) * std::clamp(0.5 - distance / 2, 0.0, 1.0);
    };
    lay(outside(x, y, 168, 122), -100);
    if (value == -1000) return value;
    lay(outside(x, y, 152, 108), 50);
    lay(outside(x, y, 140, 97), -90);
    lay(outside(x - 88, y - 38, 34, 28), 115);
    lay(outside(x - 62, y + 38, 40, 27), 20);
    lay(outside(x - 8, y - 72, 21, 19), 380);
    lay(outside(x - 22, y - 36, 11, 11), 190);
    const double liver = outside(x + 56, y + 6, 78 - z * z / 900, 72 - z * z / 900);
    lay(liver, 105);
    if (liver < 0) {
      for (const auto& [cx, cy, slant, width] : vessels_) lay(outside(x - cx - slant * z, y - cy, width, width), 165);
    }
    const double tumour = outside_tumour(p);
    lay(tumour, 105 + contrast_);
    lay(tumour + 0.65 * radius_, 105 + 1.5 * contrast_);
    return value;
  }

 private:
  double radius_;
  double contrast_;
  /// A wave vector and a phase.
  std::array<std::array<double, 4>, 6> lobes_{};
  /// x, y, slant and radius.
  std::array<std::array<double, 4>, 7> vessels_{};
};

tumor::Prompt user_prompt(const Image<std::uint8_t>& truth, double radius) {
  const Shape shape = truth.shape();
  const double x = kTumourCentre[0] / kFieldMm * shape.x + (shape.x - 1) / 2.0;
  const double y = kTumourCentre[1] / kFieldMm * shape.y + (shape.y - 1) / 2.0;
  const auto only = [](double i) { return Range{static_cast<Index>(i), static_cast<Index>(i) + 1}; };
  Box box{only(x), only(y), only(shape.z / 2.0)};
  const auto include = [](Range& range, Index i) { range = {std::min(range.begin, i), std::max(range.end, i + 1)}; };
  maxflow::for_each_node(Box::whole(shape), [&](Index i, Index j, Index k) {
    if (truth(i, j, k) == 0) return;
    include(box.x, i);
    include(box.y, j);
    include(box.z, k);
  });
  const auto widen = [](Range range, Index size) {
    const Index margin = std::max<Index>(2, range.size() * 15 / 100);
    return Range{std::max<Index>(0, range.begin - margin), std::min(size, range.end + margin)};
  };
  const std::array path{tumor::SlicePoint{x - radius / 2, y, shape.z / 2},
                        tumor::SlicePoint{x + radius / 2, y, shape.z / 2}};
  return {Box{widen(box.x, shape.x), widen(box.y, shape.y), widen(box.z, shape.z)},
          {tumor::draw_stroke(shape, tumor::Seed::object, path, std::clamp(radius / 2, 1.5, 3.0))},
          {}};
}

}  // namespace

OptionList describe(CtOptions& options) {
  return {
      option("size", options.size, "Pixels along x and y", between(64, 1024)),
      option("slices", options.slices, "Number of slices", between(1, 1024)),
      option("slice-step", options.slice_step_mm, "Millimetres between slices", between(0.1, 10)),
      option("diameter", options.diameter_mm, "Of the tumour, in millimetres", between(10, 100)),
      option("contrast", options.contrast_hu, "Tumour minus liver, in Hounsfield units", between(-500, 500)),
      option("noise", options.noise_hu, "Standard deviation, in Hounsfield units", between(0, 500)),
      option("seed", options.seed, "Seed of the shapes and the noise", at_least(0)),
  };
}

CtPhantom ct(Context& context, CtOptions options) {
  validate(describe(options));
  const Shape shape{options.size, options.size, options.slices};
  const double pixel = kFieldMm / options.size;
  const Anatomy anatomy(options);
  CtPhantom phantom{{context, shape}, {context, shape}, {}};
  phantom.image.spacing_mm = phantom.truth.spacing_mm = {pixel, pixel, options.slice_step_mm};
  const Index middle = shape.z / 2;
  parallel_tasks(context, shape.z, [&](Index slice, int) {
    context.check_cancelled();
    Random random(options.seed, slice + 1);
    maxflow::for_each_node({{0, shape.x}, {0, shape.y}, {slice, slice + 1}}, [&](Index x, Index y, Index z) {
      const Vector3 p{(x - (shape.x - 1) / 2.0) * pixel, (y - (shape.y - 1) / 2.0) * pixel,
                      (z - middle) * options.slice_step_mm};
      phantom.image(x, y, z) = static_cast<float>(std::round(random.normal(anatomy.density(p), options.noise_hu)));
      phantom.truth(x, y, z) = anatomy.outside_tumour(p) < 0 ? 1 : 0;
    });
  });
  phantom.prompt = user_prompt(phantom.truth, options.diameter_mm / 2 / pixel);
  return phantom;
}

}  // namespace biokern::simulate
