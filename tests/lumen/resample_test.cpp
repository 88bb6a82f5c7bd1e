// The CPU's polar transform against the formula, in geometries that whole pullbacks seldom have.
#include "lumen/cpu/resample.hpp"

#include "lumen/cpu/kernels.hpp"
#include "support/backends.hpp"

namespace biokern::lumen {
namespace {

struct Geometry {
  Shape frame;
  Point centre;
  std::optional<PolarLayout> polar;
  /// Pixels from sample to sample.
  double step;
  int radii;
};

void expect_as_formula(Context& context, const Geometry& geometry, Index count) {
  constexpr int kFirst = 5;
  constexpr int kLines = 37;
  const Shape shape = geometry.frame;
  const auto frames = test::random_image<Byte>({shape.x, shape.y, count}, 256);
  const auto lines = lines_of(shape, geometry.centre, geometry.polar, kLines, geometry.step);
  const PolarMap map{lines.data(), kLines, geometry.radii, static_cast<int>(shape.x), static_cast<int>(shape.y)};
  const cpu::Route route(map, kFirst);
  Image<Byte> ring({route.ring_bytes()});
  std::vector<const Byte*> pixels;
  std::vector<cpu::Padded<Byte>> results;
  std::vector<ImageView<Byte>> views;
  for (Index k = 0; k < count; ++k) {
    pixels.push_back(frames.row(0, k));
    views.push_back(results.emplace_back(context, map.radii, kLines).view);
  }
  cpu::to_polar(route, pixels, ring.data(), views.data());
  for (Index k = 0; k < count; ++k) {
    for (int ray = 0; ray < kLines; ++ray) {
      for (int r = kFirst; r < map.radii + cpu::Route::kLength; ++r) {
        ASSERT_EQ(views[k](r, ray), r < map.radii ? map.sample(pixels[k], ray, r) : 0)
            << "frame " << k << ", ray " << ray << ", radius " << r;
      }
    }
  }
}

TEST(LumenResample, EqualsTheFormulaAloneAndInGroups) {
  const std::vector<Geometry> geometries{
      {{301, 283}, {140.3, 150.8}, {}, 1.01, 130},      // Several turns of the ring of rows.
      {{500, 411}, {70, 300}, {}, 7.3, 45},             // Rays that skip rows and leave the frame.
      {{9, 7}, {4, 3}, {}, 0.02, 150},                  // Rows shorter than a vector.
      {{200, 90}, {}, PolarLayout{12, 40}, 1.7, 120}};  // A-lines.
  test::on_every_cpu_variant([&](Context& context) {
    for (const Geometry& geometry : geometries) {
      SCOPED_TRACE(to_string(geometry.frame));
      for (const Index count : {2, cpu::kGroup}) expect_as_formula(context, geometry, count);
    }
  });
}

}  // namespace
}  // namespace biokern::lumen
