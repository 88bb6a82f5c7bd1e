#include "biokern/gel.hpp"
#include "biokern/simulate/gel.hpp"
#include "gel/inputs.hpp"
#include "gel/mask.hpp"
#include "gel/model.hpp"
#include "support/backends.hpp"

namespace biokern::gel {
namespace {

Result by_reference(ImageView<const float> image, const Options& options = {}) {
  Context context({Backend::reference});
  return detect(context, image, options);
}

Image<float> one_gaussian(double sigma, double height) {
  Image<float> image({101, 91});
  for (Index i = 0; i < image.size(); ++i) {
    const double squared = std::pow(i % 101 - 52.3, 2) + std::pow(static_cast<int>(i / 101) - 44.6, 2);
    image[i] = static_cast<float>(5000 + height * std::exp(-squared / (2 * sigma * sigma)));
  }
  return image;
}

struct Case {
  Image<float> image;
  Options options;
};

/// Phantoms, noise whose ragged basins get split, plateaus, flat and tiny images.
std::vector<Case> cases() {
  const Options eager{.polarity = Polarity::bright, .spot_sigma = 3.F, .threshold = 0.F};
  std::vector<Case> all;
  all.push_back({simulate::gel({.size = 301, .spots = 70, .spot_sigma = 3}).image});
  all.push_back({test::random_image<float>({203, 157}, 100), eager});
  all.push_back({test::random_image<float>({131, 90}, 2), eager});
  all.push_back({one_gaussian(12, 900), {.spot_sigma = 9.F}});
  for (float& value : all[2].image) value = std::floor(value);
  for (float& value : all[3].image) value = std::min(value, 5200.F);
  all.push_back({Image<float>({40, 30}, 7)});
  for (const Shape shape : {Shape{1, 1}, {1, 40}, {40, 1}, {3, 3}})
    all.push_back({test::random_image<float>(shape, 9), eager});
  for (std::size_t i = 0, count = all.size(); i < count; ++i) {
    all.push_back({Image<float>::copy_of(all[i].image), all[i].options});
    all.back().options.method = Method::paper;
  }
  return all;
}

void expect_same(const Result& found, const Image<std::int32_t>& labels, const Result& expected) {
  EXPECT_TRUE(test::same_pixels(labels, expected.labels));
  EXPECT_EQ(found.left_out, expected.left_out);
  const auto values = [](const Spot& spot) { return std::tuple(spot.x, spot.y, spot.area, spot.volume); };
  EXPECT_TRUE(std::ranges::equal(found.spots, expected.spots, {}, values, values));
}

TEST(Gel, PaperModeMeasuresAGaussianOfEitherPolarity) {
  for (const double height : {1000, -1000}) {
    const Result result = by_reference(one_gaussian(5, height), {.method = Method::paper});
    EXPECT_EQ(result.settings.polarity, height > 0 ? Polarity::bright : Polarity::dark);
    EXPECT_NEAR(*result.settings.spot_sigma, 5, 0.5);
    ASSERT_EQ(result.spots.size(), 1);
    const Spot& spot = result.spots[0];
    EXPECT_NEAR(spot.x, 52.3, 0.3);
    EXPECT_NEAR(spot.y, 44.6, 0.3);
    EXPECT_NEAR(spot.background, 5000, 2);
    EXPECT_EQ(spot.area, std::ranges::count(result.labels, 1));
    // The steepest slope lies at one sigma of the smoothed spot, and a disc of area a holds 1 - exp(-a / 2πσ²).
    const double whole = 2 * std::numbers::pi * 25;
    EXPECT_NEAR(spot.area, std::numbers::pi * (25 + 1.75 * 1.75), 12);
    EXPECT_NEAR(spot.volume / (1000 * whole), 1 - std::exp(-spot.area / whole), 0.01);
  }
}

TEST(Gel, PaperModeFindsAPhantomsSpots) {
  const simulate::Gel phantom = simulate::gel({.size = 512, .artefacts = false});
  const Result result = by_reference(phantom.image, {.method = Method::paper, .threshold = 6.F});
  std::vector<std::array<double, 2>> centres;
  centres.reserve(result.spots.size());
  for (const Spot& spot : result.spots) centres.push_back({spot.x, spot.y});
  const auto found = static_cast<double>(simulate::count_found(phantom.spots, centres));
  EXPECT_GT(found / phantom.spots.size(), 0.9);
  EXPECT_GT(found / centres.size(), 0.9);
}

TEST(Gel, TheDefaultFindsAndMeasuresSpotsAmongStreaksAndDust) {
  const simulate::Gel phantom = simulate::gel({.size = 640});
  const Result result = by_reference(phantom.image);
  std::vector<std::array<double, 2>> centres;
  centres.reserve(result.spots.size());
  for (const Spot& spot : result.spots) centres.push_back({spot.x, spot.y});
  EXPECT_GT(2.0 * simulate::count_found(phantom.spots, centres) / (phantom.spots.size() + centres.size()), 0.97);
  std::vector<double> errors;
  for (const simulate::GelSpot& truth : phantom.spots) {
    const Spot nearest = std::ranges::min(
        result.spots, {}, [&](const Spot& spot) { return std::hypot(spot.x - truth.x, spot.y - truth.y); });
    errors.push_back(std::abs(nearest.volume / truth.volume() - 1));
  }
  std::ranges::sort(errors);
  EXPECT_LT(errors[errors.size() / 2], 0.03);
}

TEST(Gel, ASaturatedSpotStaysWhole) {
  Image<float> image = one_gaussian(7, 3000);
  double volume = 0;
  for (float& value : image) volume += (value = std::min(value, 6000.F)) - 5000;
  const Result result = by_reference(image, {.spot_sigma = 5.F});
  ASSERT_EQ(result.spots.size(), 1);
  EXPECT_TRUE(result.spots[0].saturated);
  EXPECT_NEAR(result.spots[0].volume / volume, 1, 0.02);
  EXPECT_NEAR(result.spots[0].flat_share, 1 / 3.0, 0.02);
}

/// Two spots 2.6 sigmas apart, the second a shoulder of the first.
Image<float> shoulder() {
  Image<float> image = one_gaussian(4, 1000);
  const Image<float> copy = Image<float>::copy_of(image);
  for (Index i = 10; i < image.size(); ++i) image[i] = std::round(image[i] + 0.6F * (copy[i - 10] - 5000));
  return image;
}

TEST(Gel, AShoulderIsSplitOffAndFittedJointly) {
  const Result result = by_reference(shoulder(), {.spot_sigma = 4.F});
  ASSERT_EQ(result.spots.size(), 2);
  const auto [small, large] = std::ranges::minmax(result.spots, {}, &Spot::volume);
  EXPECT_NEAR(large.volume / (2 * std::numbers::pi * 16 * 1000), 1, 0.05);
  EXPECT_NEAR(small.volume / (2 * std::numbers::pi * 16 * 600), 1, 0.05);
  EXPECT_TRUE(small.overlapping);
}

TEST(Gel, EditsAreReplayedInOrder) {
  using enum Edit::Kind;
  Context context({Backend::cpu});
  const auto edited = [&](const std::vector<Edit>& edits) {
    return detect(context, shoulder(), {.spot_sigma = 4.F}, edits).spots;
  };
  const std::vector<Point> both{{52, 45}, {62, 45}};
  EXPECT_EQ(edited({{add, {{10, 10}}}}).size(), 3);
  EXPECT_NEAR(edited({{remove, {{52, 45}}}}).at(0).x, 61, 2.5);
  const std::vector<Spot> merged = edited({{merge, both}});
  ASSERT_EQ(merged.size(), 1);
  EXPECT_NEAR(merged[0].volume / (2 * std::numbers::pi * 16 * 1600), 1, 0.1);
  EXPECT_EQ(edited({{merge, both}, {split, both}}).size(), 2);
  EXPECT_THAT([&] { return edited({{add, both}, {remove, {{5, 5}}}}); },
              test::refuses("edit 2 has a point with no spot"));
  EXPECT_THAT([&] { return edited({{add, {{500, 5}}}}); }, test::refuses("outside"));
}

TEST(Gel, ATransmissionScanIsMeasuredInOpticalDensityInsideARegion) {
  Image<float> scan = one_gaussian(4, 1.5);
  for (float& value : scan) value = 60000 * std::pow(10.F, -(value - 5000) - 0.1F);
  const Result result = by_reference(scan, {.region = Box{{20, 90}, {10, 80}}, .white = 60000.F});
  const Spot spot = std::ranges::max(result.spots, {}, &Spot::volume);
  EXPECT_NEAR(spot.x, 52.3, 0.05);
  EXPECT_NEAR(spot.height, 1.5, 0.02);
  EXPECT_NEAR(spot.background, 0.1, 0.005);
  EXPECT_EQ(result.labels.shape(), scan.shape());
  EXPECT_GT(result.labels(52, 45), 0);
}

TEST(Gel, OpticalDensityIsTheDecimalLogarithm) {
  for (int level = 1; level < 70000; level += 7)
    ASSERT_NEAR(optical_density(level, 60000), -std::log10(level / 60000.0), 3e-7) << level;
  EXPECT_FLOAT_EQ(optical_density(-3, 60000), 5);
  EXPECT_TRUE(std::isnan(optical_density(INFINITY, 60000)) && std::isnan(optical_density(NAN, 60000)));
}

TEST(Gel, TheFitsExponentialIsTheUsualOne) {
  for (int i = -800; i <= 800; ++i) ASSERT_NEAR(exponential(0.1F * i) / std::exp(0.1F * i), 1, 1e-5) << i;
}

TEST(Gel, KnownSpotsCalibrateBothAxes) {
  Table table = to_table({.spots = {{.x = 150, .y = 50}, {.x = 400, .y = 200}}});
  calibrate(table, {{{100, 0}, 4, 100}, {{200, 100}, 6, 25}, {{300, 7}, 7, {}}});
  EXPECT_THAT(std::get<1>(table.columns.end()[-2].values), testing::ElementsAre(5, 8));
  EXPECT_THAT(std::get<1>(table.columns.back().values), testing::Pointwise(testing::DoubleNear(1e-9), {50.0, 6.25}));
  EXPECT_THAT([&] { calibrate(table, {{{1, 0}, 4}, {{3, 0}, 5}, {{2, 0}, 6}}); }, test::refuses("turns back"));
}

TEST(Gel, SplitsADumbbellButNotAnEllipse) {
  const auto parts_of = [](const auto& inside) {
    std::vector<std::uint32_t> pixels;
    for (int i = 0; i < 60 * 30; ++i) {
      if (inside(i % 60, i / 60)) pixels.push_back(i);
    }
    Mask mask;
    mask.assign(pixels, 60);
    std::vector<int> parts;
    const int count = split_reference(mask, parts);
    for (std::size_t i = 0; i < pixels.size() && count == 2; ++i) EXPECT_EQ(parts[i], pixels[i] % 60 > 28 ? 1 : 0);
    return count;
  };
  EXPECT_EQ(parts_of([](int x, int y) { return std::hypot(std::abs(x - 28) - 8, y - 15) < 9; }), 2);
  EXPECT_EQ(parts_of([](int x, int y) { return std::hypot((x - 28) / 2.0, y - 15) < 9; }), 1);
}

TEST(Gel, AFlatImageHasNoSpots) { EXPECT_THAT(by_reference(Image<float>({40, 30}, 7)).spots, testing::IsEmpty()); }

TEST(Gel, EveryCpuVariantEqualsTheReference) {
  for (const Case& each : cases()) {
    SCOPED_TRACE(to_string(each.image.shape()));
    const Result expected = by_reference(each.image, each.options);
    test::on_every_cpu_variant([&](Context& context) {
      const Result found = detect(context, each.image, each.options);
      expect_same(found, found.labels, expected);
    });
  }
}

TEST(Gel, ACropNeedsNoCopy) {
  Context context({Backend::cpu});
  const simulate::Gel phantom = simulate::gel({.size = 200, .spots = 30});
  const auto crop = phantom.image.view().crop({{13, 170}, {20, 190}});
  const Result found = detect(context, crop);
  expect_same(found, found.labels, by_reference(Image<float>::copy_of(crop)));
}

TEST(Gel, RefusesBadInput) {
  Image<float> image({50, 20}, 1);
  EXPECT_THAT([&] { return by_reference(image, {.spot_sigma = -1.F}); }, test::refuses("spot-sigma is -1"));
  EXPECT_THAT([] { return by_reference(Image<float>()); }, test::refuses("0x1"));
  EXPECT_THAT([] { return by_reference(Image<float>({4, 4, 2})); }, test::refuses("4x4x2"));
  image(17, 3) = NAN;
  test::on_every_cpu_variant(
      [&](Context& context) { EXPECT_THAT([&] { return detect(context, image); }, test::refuses("x=17,y=3")); });
}

using GelCuda = test::GpuTest;

TEST_F(GelCuda, EqualsTheReferenceFromHostAndDevice) {
  for (const Case& each : cases()) {
    SCOPED_TRACE(to_string(each.image.shape()));
    const Result expected = by_reference(each.image, each.options);
    const Result found = detect(gpu(), each.image, each.options);
    expect_same(found, found.labels, expected);
    const Result resident = detect(gpu(), to_device(each.image), each.options);
    EXPECT_EQ(resident.labels.memory(), Memory::device);
    expect_same(resident, to_host(resident.labels), expected);
  }
}

TEST_F(GelCuda, KeepsARegionOfATransmissionScanOnTheGpu) {
  const Image<float> scan = simulate::gel({.size = 200}).image;
  const Options options{.fit = false, .region = Box{{21, 190}, {10, 157}}, .white = 65535.F};
  const Result resident = detect(gpu(), to_device(scan), options);
  EXPECT_EQ(resident.labels.memory(), Memory::device);
  EXPECT_FALSE(resident.spots.empty());
  expect_same(resident, to_host(resident.labels), by_reference(scan, options));
}

TEST_F(GelCuda, FindsTheGelItsLargeSpotsAndHotPixelsOnTheGpu) {
  Image<float> scan = simulate::gel({.size = 900, .spots = 600}).image;
  for (Index i = 0; i < 60 * 900; ++i) scan[i] -= 20000;
  for (const float pixel : {scan(400, 400), -1e7F}) {
    scan(400, 400) = pixel;
    const Result resident = detect(gpu(), to_device(scan), {.spot_sigma = 3.F});
    EXPECT_FALSE(resident.left_out.empty());
    EXPECT_EQ(resident.labels.memory(), Memory::device);
    Context context({Backend::cpu});
    expect_same(resident, to_host(resident.labels), detect(context, scan, {.spot_sigma = 3.F}));
  }
}

TEST_F(GelCuda, RefusesNaN) {
  Image<float> image({50, 20}, 1);
  image(17, 3) = NAN;
  EXPECT_THAT([&] { return detect(gpu(), to_device(image)); }, test::refuses("x=17,y=3"));
  EXPECT_THAT([&] { return detect(gpu(), to_device(image), {.white = 2.F}); }, test::refuses("x=17,y=3"));
}

}  // namespace
}  // namespace biokern::gel
