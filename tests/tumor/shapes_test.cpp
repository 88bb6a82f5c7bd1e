// The steps after the cut: cleaning, measuring, comparing and meshing a mask.
#include <map>

#include "ops/distance.hpp"
#include "support/backends.hpp"
#include "tumor/cleanup.hpp"
#include "tumor/measure.hpp"

namespace biokern::tumor {
namespace {

using Mask = Image<std::uint8_t>;

Mask block(Shape shape, const Box& box) {
  Mask mask(shape);
  const auto part = mask.view().crop(box);
  for (Index i = 0; i < box.y.size() * box.z.size(); ++i)
    std::fill_n(part.row(i % box.y.size(), i / box.y.size()), box.x.size(), 1);
  return mask;
}

Vector3 position(Index i, Shape shape, const Vector3& spacing) {
  const std::array<Index, 3> p{i % shape.x, i / shape.x % shape.y, i / (shape.x * shape.y)};
  return {p[0] * spacing[0], p[1] * spacing[1], p[2] * spacing[2]};
}

double apart(const Vector3& a, const Vector3& b) { return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]); }

TEST(TumorShapes, CleanupKeepsSeededPartsAndFillsUnseededHoles) {
  Mask wanted = block({12, 9, 2}, {{1, 8}, {1, 6}, {0, 2}});
  wanted(5, 3, 0) = 0;
  Image<Hint> hints(wanted.shape());
  hints(1, 1, 1) = kObject;
  hints(5, 3, 0) = kBackground;
  Mask mask = Mask::copy_of(wanted);
  mask(3, 3, 0) = mask(3, 3, 1) = 0;
  mask(8, 6, 0) = mask(11, 8, 1) = 1;
  keep_seeded_and_fill(mask, hints);
  EXPECT_TRUE(test::same_pixels(mask, wanted));
}

TEST(TumorShapes, MeasuresABlock) {
  Context context({Backend::cpu});
  Image<float> pixels({9, 9, 4}, 1e6F);
  pixels.spacing_mm = {0.5, 2, 3};
  std::fill_n(pixels.row(0, 2), 81, 1e6F + 4);
  const Measurements found =
      measure(context, pixels, block(pixels.shape(), {{1, 8}, {2, 5}, {1, 3}}), {{10, 19}, {20, 29}, {5, 9}});
  EXPECT_EQ(found.voxels, 42);
  EXPECT_EQ(found.volume_mm3, 126);
  EXPECT_EQ(found.area_mm2, 21);
  EXPECT_EQ(found.diameter_mm, 5);
  EXPECT_NEAR(found.short_axis_mm, 2 * 3 * 4 / 5.0, 1e-9);
  EXPECT_EQ(found.centre, (Vector3{14, 23, 6.5}));
  EXPECT_EQ(found.mean_intensity, 1e6 + 2);
  EXPECT_EQ(found.sd_intensity, 2);
}

TEST(TumorShapes, DiameterAndDistancesEqualBruteForce) {
  Context context({Backend::cpu});
  for (int seed = 0; seed < 20; ++seed) {
    const Shape shape{13, 11, 1 + seed % 3};
    const Vector3 spacing{0.7, 1.3, 2};
    const Mask mask = test::random_image<std::uint8_t>(shape, 1.1, seed);
    const Image<float> squared = ops::squared_distances(mask, spacing);
    double longest = 0;
    for (Index i = 0; i < shape.size(); ++i) {
      double nearest = 1e9;
      const Vector3 a = position(i, shape, spacing);
      for (Index j = 0; j < shape.size(); ++j) {
        const Vector3 b = position(j, shape, spacing);
        if (mask[j] != 0) nearest = std::min(nearest, apart(a, b));
        if (mask[j] != 0 && mask[i] != 0 && a[2] == b[2]) longest = std::max(longest, apart(a, b));
      }
      ASSERT_NEAR(std::sqrt(squared[i]), nearest, 1e-5);
    }
    Image<float> pixels(shape);
    pixels.spacing_mm = {0.7, 1.3, {}};
    const Measurements found = measure(context, pixels, mask, Box::whole(shape));
    EXPECT_NEAR(found.diameter_mm, longest, 1e-9);
    EXPECT_TRUE(std::isnan(found.volume_mm3));
  }
}

TEST(TumorShapes, ComparesNestedBlocks) {
  Mask truth = block({20, 20}, {{2, 12}, {2, 12}});
  truth.spacing_mm = {0.5, 0.5, {}};
  const Agreement agreement = compare(block({20, 20}, {{2, 8}, {2, 12}}), truth);
  EXPECT_EQ(agreement.dice, 0.75);
  EXPECT_EQ(agreement.overlap, 0.6);
  EXPECT_EQ(agreement.hausdorff, 2);
  EXPECT_TRUE(agreement.in_mm);
  EXPECT_TRUE(std::isnan(compare(Mask({20, 20}), truth).hausdorff));
}

TEST(TumorShapes, SurfacesAreClosedAndEncloseTheVolumeEvenWhenMirrored) {
  Mask ball({21, 21, 21});
  for (Index i = 0; i < ball.size(); ++i)
    ball[i] = apart(position(i, ball.shape(), {1, 1, 1}), {10, 10, 10}) < 10.5 ? 1 : 0;
  const auto voxels = static_cast<double>(std::ranges::count(ball, 1));
  const std::array lesions{Lesion{{{5, 26}, {0, 21}, {0, 21}}, std::move(ball), {}, {}}};
  const Mesh mesh = surface(lesions, {{0.5, 1, 3}, Placement{{100, 0, 0}, {{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}}});
  std::map<std::pair<int, int>, int> edges;
  double volume = 0;
  double middle = 0;
  for (const auto& t : mesh.triangles) {
    for (int i = 0; i < 3; ++i) ++edges[{t[i], t[(i + 1) % 3]}];
    const auto [a, b, c] = std::array{mesh.vertices_mm[t[0]], mesh.vertices_mm[t[1]], mesh.vertices_mm[t[2]]};
    volume += (a[2] + b[2] + c[2]) / 6.0 * ((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]));
    middle += a[0] / mesh.triangles.size();
  }
  for (const auto& [edge, count] : edges) ASSERT_TRUE(count == 1 && edges.contains({edge.second, edge.first}));
  EXPECT_NEAR(volume / (1.5 * voxels), 1, 0.02);
  EXPECT_NEAR(middle, 100 - 7.5, 0.1);
}

TEST(TumorShapes, DrawsAStroke) {
  const std::array path{SlicePoint{2, 3, 1}, SlicePoint{6, 3, 1}};
  EXPECT_EQ(draw_stroke({8, 8, 2}, Seed::object, path, 2).runs,
            (std::vector<PixelRun>{{2, 2, 1, 5}, {1, 3, 1, 7}, {2, 4, 1, 5}}));
  EXPECT_THAT([&] { (void)draw_stroke({8, 8}, Seed::object, path); }, test::refuses("outside the 8x8 image"));
}

}  // namespace
}  // namespace biokern::tumor
