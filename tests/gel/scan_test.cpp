// Scans as they come: with things on them that are not gel, and with spots that are not Gaussian.
#include "biokern/gel.hpp"
#include "biokern/simulate/gel.hpp"
#include "support/backends.hpp"

namespace biokern::gel {
namespace {

class GelScan : public testing::Test {
 protected:
  /// Darkens each pixel by `ink(x, y)`, in thousands of counts.
  void draw(const std::function<double(double, double)>& ink) {
    for (Index y = 0; y < 500; ++y) {
      for (Index x = 0; x < 500; ++x) image(x, y) -= static_cast<float>(1000 * ink(1.0 * x, 1.0 * y));
    }
  }

  static Index count(const Result& result, const Box& box) {
    return std::ranges::count_if(result.spots, [&](const Spot& spot) {
      return box.x.contains(std::llround(spot.x)) && box.y.contains(std::llround(spot.y));
    });
  }

  /// No spot lies in `part`, and those of the middle are as they were.
  void expect_left_out(const Box& part) {
    const Result result = detect(context, image);
    EXPECT_EQ(count(result, part), 0);
    const Box middle{{150, 400}, {130, 380}};
    EXPECT_NEAR(count(result, middle), count(clean, middle), 2);
    EXPECT_NEAR(*result.settings.spot_sigma, *clean.settings.spot_sigma, 0.31);
    EXPECT_EQ(std::ranges::count(context.warnings(), "not_gel", &Warning::code), 1);
    EXPECT_GT(count(detect(context, image, {.region = Box::whole(image.shape())}), part), 0);
  }

  Context context{{Backend::cpu}};
  Image<float> image = simulate::gel({.size = 500, .spots = 200, .spot_sigma = 3}).image;
  Result clean = detect(context, image);
};

double bell(double distance, double sigma) { return std::exp(-distance * distance / (2 * sigma * sigma)); }

TEST_F(GelScan, AGelAloneIsAllGel) {
  for (int seed = 1; seed <= 8; ++seed) {
    const Image<float> gel = simulate::gel({.size = 300, .spots = 40 * seed, .spot_sigma = 2.5, .seed = seed}).image;
    EXPECT_THAT(detect(context, gel, {.fit = false}).left_out, testing::IsEmpty()) << seed;
  }
}

TEST_F(GelScan, ATiltedStepWedgeIsLeftOut) {
  draw([](double x, double y) { return y < 70 + 0.02 * x ? 6 + 2 * std::floor(x / 40) : 0; });
  expect_left_out({{0, 500}, {0, 70}});
}

TEST_F(GelScan, WhatLiesBeyondTheDyeFrontIsLeftOut) {
  draw([](double x, double y) { return (12 + 3 * std::sin(x / 5)) * bell(y - 468 - 5 * std::sin(x / 70), 3); });
  expect_left_out({{0, 500}, {466, 500}});
}

TEST_F(GelScan, AMarkerLaneIsLeftOut) {
  for (const double row : {50, 90, 150, 220, 300, 370, 440})
    draw([=](double x, double y) { return 14 * bell(std::max(std::abs(x - 455) - 12, 0.0), 2) * bell(y - row, 2.5); });
  expect_left_out({{438, 472}, {0, 500}});
}

TEST_F(GelScan, WritingIsLeftOut) {
  for (const double left : {50, 74, 98}) {
    draw([=](double x, double y) { return 9 * bell(std::hypot(x - left, 0.75 * (y - 450)) - 8, 1.2); });
  }
  expect_left_out({{40, 110}, {436, 464}});
}

TEST_F(GelScan, TheCornersOfATurnedScanAreLeftOut) {
  for (Index y = 0; y < 90; ++y) std::fill_n(image.row(y), 90 - y, 0.F);
  expect_left_out({{0, 45}, {0, 45}});
}

TEST_F(GelScan, EditsMayAddToWhatIsLeftOutAndDeleteFromIt) {
  draw([](double /*x*/, double y) { return y < 70 ? 20 : 0; });
  const Result result = detect(context, image, {}, {{Edit::Kind::remove, {{250, 30}}}, {Edit::Kind::add, {{100, 30}}}});
  EXPECT_EQ(count(result, {{0, 500}, {0, 70}}), 1);
}

TEST_F(GelScan, ASpotWhoseTopIsJustCutOffIsOne) {
  const Image<float> noise = test::random_image<float>(image.shape(), 300);
  std::ranges::transform(noise, image.begin(), [](float value) { return 50000 + value; });
  draw([](double x, double y) {
    const double height = 24 + 0.04 * x;
    return std::min(20.0, height * bell(std::fmod(x, 50) - 25, 3.6 + 0.004 * y) * bell(std::fmod(y, 50) - 25, 4.5));
  });
  EXPECT_EQ(detect(context, image, {.spot_sigma = 5.F}).spots.size(), 100);
}

TEST_F(GelScan, ATriangularSpotIsOneAndARippledSmearIsNone) {
  const Image<float> noise = test::random_image<float>(image.shape(), 10);
  std::ranges::transform(noise, image.begin(), [](float value) { return 50000 + value; });
  draw([](double x, double y) {
    const double inside = std::min(y - 245, 0.5 * (262 - y) - 0.87 * std::abs(x - 250));
    return 9 / (1 + std::exp(-0.8 * (inside + 2))) +
           (1 + 0.04 * std::sin(x / 3)) * 6 * bell(y - 350, 2.5) * bell(x - 250, 200);
  });
  const Result result = detect(context, image, {.spot_sigma = 3.F});
  EXPECT_EQ(count(result, {{225, 275}, {230, 280}}), 1);
  EXPECT_EQ(count(result, {{0, 500}, {340, 360}}), 0);
}

}  // namespace
}  // namespace biokern::gel
