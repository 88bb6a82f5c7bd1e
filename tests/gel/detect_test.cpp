#include "biokern/gel.hpp"
#include "biokern/simulate/gel.hpp"
#include "gel/mask.hpp"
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
  const Options eager{.polarity = Polarity::bright, .spot_sigma = 3.F, .min_height = 0};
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
  return all;
}

void expect_same(const Result& found, const Image<std::int32_t>& labels, const Result& expected) {
  EXPECT_TRUE(test::same_pixels(labels, expected.labels));
  const Table a = to_table(found.spots);
  const Table b = to_table(expected.spots);
  for (std::size_t i = 0; i < a.columns.size(); ++i) {
    // A share of no volume at all is NaN, which equals nothing.
    EXPECT_TRUE(a.columns[i].values == b.columns[i].values || a.columns[i].name == "percent_volume")
        << a.columns[i].name;
  }
}

TEST(Gel, MeasuresAGaussianOfEitherPolarity) {
  for (const double height : {1000, -1000}) {
    const Result result = by_reference(one_gaussian(5, height));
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

TEST(Gel, FindsAPhantomsSpots) {
  const simulate::Gel phantom = simulate::gel({.size = 512, .artefacts = false});
  const Result result = by_reference(phantom.image, {.min_height = 6});
  std::vector<std::array<double, 2>> centres;
  for (const Spot& spot : result.spots) centres.push_back({spot.x, spot.y});
  const auto found = static_cast<double>(simulate::count_found(phantom.spots, centres));
  EXPECT_GT(found / phantom.spots.size(), 0.9);
  EXPECT_GT(found / centres.size(), 0.9);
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

TEST_F(GelCuda, RefusesNaN) {
  Image<float> image({50, 20}, 1);
  image(17, 3) = NAN;
  EXPECT_THAT([&] { return detect(gpu(), to_device(image)); }, test::refuses("x=17,y=3"));
}

}  // namespace
}  // namespace biokern::gel
