#include "ops/planes.hpp"

#include "support/backends.hpp"

#ifdef BIOKERN_WITH_CUDA
#include "core/dispatch.hpp"
#include "ops/cuda/planes.hpp"
#endif

namespace biokern::ops {
namespace {

using test::random_image;
using test::same_pixels;

constexpr std::array<Shape, 6> kShapes{{{1, 1}, {1, 9}, {7, 1}, {33, 5}, {67, 130}, {1100, 75}}};
constexpr std::array<Index, 4> kRadii{1, 2, 9, 80};

std::vector<std::uint32_t> random_sites(Shape shape) {
  const auto draws = random_image<int>(shape, 300);
  std::vector<std::uint32_t> sites;
  for (std::uint32_t i = 0; i < shape.size(); ++i) {
    if (i == 0 || draws[i] == 0) sites.push_back(i);
  }
  return sites;
}

Image<std::int32_t> seeds_at(Shape shape, const std::vector<std::uint32_t>& sites) {
  Image<std::int32_t> labels(shape, kUnlabelled);
  for (std::size_t i = 0; i < sites.size(); ++i) labels[sites[i]] = static_cast<std::int32_t>(i);
  return labels;
}

TEST(Planes, TheMedianRemovesASpeckAndKeepsAnEdge) {
  Plane edge({8, 8});
  for (Index i = 0; i < edge.size(); ++i) edge[i] = i % 8 < 4 ? 10 : 200;
  auto specked = Plane::copy_of(edge);
  specked(1, 3) = 5000;
  EXPECT_TRUE(same_pixels(reference::median3x3(specked), edge));
}

TEST(Planes, ABlurredImpulseIsAGaussian) {
  Plane impulse({11, 11});
  impulse(5, 5) = kTopLevel;
  const Plane blurred = reference::blur(impulse, gaussian_taps(1));
  for (Index x = 1; x < 10; ++x) {
    EXPECT_NEAR(blurred(x, 5), kTopLevel * std::exp(-0.5 * (x - 5) * (x - 5)) / (2 * std::numbers::pi), 3);
  }
}

TEST(Planes, SobelMeasuresASlope) {
  Plane slope({5, 5});
  for (Index i = 0; i < slope.size(); ++i) slope[i] = static_cast<Level>(30 * (i % 5) + 40 * (i / 5));
  EXPECT_EQ(reference::sobel(slope)(2, 2), 4 * 50);
}

TEST(Planes, ErosionAndNearestSitesMatchBruteForce) {
  const Shape shape{41, 37};
  const Plane image = random_image<Level>(shape, 65536);
  const auto sites = random_sites(shape);
  const Plane eroded = reference::square_extreme(image, 3, Extreme::least);
  const Image<Claim> claims = reference::nearest_sites(shape, sites);
  for (Index i = 0; i < shape.size(); ++i) {
    const auto dx = [&](Index j) { return std::abs(i % shape.x - j % shape.x); };
    const auto dy = [&](Index j) { return std::abs(i / shape.x - j / shape.x); };
    Level least = kTopLevel;
    for (Index j = 0; j < shape.size(); ++j) least = dx(j) <= 3 && dy(j) <= 3 ? std::min(least, image[j]) : least;
    ASSERT_EQ(eroded[i], least);
    const auto nearest = std::ranges::min_element(sites, {}, [&](Index j) { return dx(j) + dy(j); });
    ASSERT_EQ(site_of(claims[i]), nearest - sites.begin());
  }
}

TEST(Planes, TheWatershedDividesAtTheRidge) {
  Plane relief({9, 1});
  std::ranges::copy(std::array<Level, 9>{0, 1, 2, 3, 4, 5, 9, 2, 0}, relief.begin());
  auto labels = seeds_at(relief.shape(), {0, 8});
  reference::watershed(relief, labels);
  EXPECT_THAT(std::vector(labels.begin(), labels.end()), testing::ElementsAre(0, 0, 0, 0, 0, 0, 1, 1, 1));
}

TEST(Planes, EveryCpuVariantEqualsTheReference) {
  for (const Shape shape : kShapes) {
    SCOPED_TRACE(to_string(shape));
    const Plane image = random_image<Level>(shape, 65536);
    const Plane median = reference::median3x3(image);
    const Plane blurred = reference::blur(image, gaussian_taps(1.7));
    const Plane gradient = reference::sobel(image);
    const Image<Claim> claims = reference::nearest_sites(shape, random_sites(shape));
    test::on_every_cpu_variant([&](Context& context) {
      EXPECT_TRUE(same_pixels(cpu::median3x3(context, image), median));
      EXPECT_TRUE(same_pixels(cpu::blur(context, image, gaussian_taps(1.7)), blurred));
      EXPECT_TRUE(same_pixels(cpu::sobel(context, image), gradient));
      EXPECT_TRUE(same_pixels(cpu::nearest_sites(context, shape, random_sites(shape)), claims));
    });
    for (const Index radius : kRadii) {
      const Extreme extreme = radius % 2 == 0 ? Extreme::least : Extreme::greatest;
      const Plane expected = reference::square_extreme(image, radius, extreme);
      test::on_every_cpu_variant([&](Context& context) {
        EXPECT_TRUE(same_pixels(cpu::square_extreme(context, image, radius, extreme), expected)) << radius;
      });
    }
  }
}

TEST(Planes, SitesClaimNothingBeyondTheirReach) {
  Context context({Backend::cpu});
  const std::vector<std::uint32_t> corner{0};
  const Image<Claim> claims = reference::nearest_sites({1100, 40}, corner);
  EXPECT_EQ(site_of(claims(1021, 0)), 0);
  EXPECT_EQ(claims(1000, 22), kUnclaimed);
  EXPECT_TRUE(same_pixels(cpu::nearest_sites(context, {1100, 40}, corner), claims));
}

TEST(Planes, AGrownBasinIsTheWatersheds) {
  for (const double levels : {3.0, 65536.0}) {
    const Plane relief = random_image<Level>({67, 130}, levels);
    const auto sites = random_sites(relief.shape());
    auto expected = seeds_at(relief.shape(), sites);
    reference::watershed(relief, expected);
    for (const std::uint32_t site : sites) {
      auto labels = seeds_at(relief.shape(), sites);
      std::vector<std::uint32_t> basin{site};
      cpu::BasinGrower().grow(relief, labels, basin);
      EXPECT_EQ(std::ssize(basin), std::ranges::count(expected, expected[site]));
      for (const std::uint32_t pixel : basin) ASSERT_EQ(expected[pixel], expected[site]);
    }
  }
}

#ifdef BIOKERN_WITH_CUDA
using PlanesCuda = test::GpuTest;

TEST_F(PlanesCuda, EqualsTheReference) {
  cuda::Gpu& device = gpu_of(gpu());
  for (const Shape shape : kShapes) {
    SCOPED_TRACE(to_string(shape));
    const auto fetched = [&](const auto& buffer) {
      return cuda::to_result(device, buffer.data(), shape, Memory::host);
    };
    const Plane image = random_image<Level>(shape, shape.y == 130 ? 4 : 65536);
    const cuda::Resident<Level> input(device, image);
    const Taps taps = gaussian_taps(1.7);
    EXPECT_TRUE(same_pixels(fetched(gpu::median_and_blur(device, input.data(), shape, taps)),
                            reference::blur(reference::median3x3(image), taps)));
    EXPECT_TRUE(same_pixels(fetched(gpu::sobel(device, input.data(), shape)), reference::sobel(image)));
    for (const Index radius : kRadii) {
      const Extreme extreme = radius % 2 == 0 ? Extreme::least : Extreme::greatest;
      EXPECT_TRUE(same_pixels(fetched(gpu::square_extreme(device, input.data(), shape, radius, extreme)),
                              reference::square_extreme(image, radius, extreme)));
    }
    for (const auto& sites : {random_sites(shape), {0}}) {
      EXPECT_TRUE(same_pixels(fetched(gpu::nearest_sites(device, shape, {device, sites})),
                              reference::nearest_sites(shape, sites)));
      auto labels = seeds_at(shape, sites);
      const cuda::Buffer<std::int32_t> flooded(device, std::span<const std::int32_t>(labels.begin(), labels.end()));
      gpu::watershed(device, input.data(), shape, flooded.data());
      reference::watershed(image, labels);
      EXPECT_TRUE(same_pixels(fetched(flooded), labels));
    }
  }
}
#endif

}  // namespace
}  // namespace biokern::ops
