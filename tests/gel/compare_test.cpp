#include "biokern/gel/compare.hpp"

#include "biokern/simulate/gel.hpp"
#include "support/backends.hpp"

namespace biokern::gel {
namespace {

std::vector<Sample> two_groups(int replicates) {
  std::vector<Sample> samples;
  samples.reserve(2 * replicates);
  for (int i = 0; i < 2 * replicates; ++i)
    samples.push_back({std::to_string(i), i < replicates ? "control" : "treated"});
  return samples;
}

Comparison compare_study(Context& context, const simulate::GelStudy& study) {
  return compare(context, two_groups(std::ssize(study.images) / 2),
                 [&](Index i) { return Image<float>::copy_of(study.images[i]); });
}

TEST(GelCompare, FalseDiscoveriesAreControlledOver200Studies) {
  Random random(1);
  double false_share = 0;
  double found_share = 0;
  for (int study = 0; study < 200; ++study) {
    Matrix volumes(200, std::vector<double>(12));
    for (int i = 0; i < 12; ++i) {
      const double load = random.uniform(0.5, 2);
      for (int spot = 0; spot < 200; ++spot) {
        const double change = i < 6 || spot >= 20 ? 1 : spot % 2 == 0 ? 2 : 0.5;
        volumes[spot][i] = (spot + 1) * load * change * std::exp(random.normal(0, 0.2));
      }
    }
    const auto differences = test_differences(two_groups(6), volumes).differences;
    const auto found = [&](int begin, int end) {
      return static_cast<double>(std::count_if(&differences[begin], differences.data() + end,
                                               [](const Difference& d) { return d.q <= 0.05; }));
    };
    false_share += found(20, 200) / std::max(1.0, found(0, 200)) / 200;
    found_share += found(0, 20) / 20 / 200;
  }
  EXPECT_LT(false_share, 0.05 + 2 * 0.0035);  // Two standard errors.
  EXPECT_GT(found_share, 0.9);
}

TEST(GelCompare, SpotsWhoseVariancesDoNotDifferShareTheirMean) {
  Matrix volumes(60, std::vector<double>(4, 1));
  for (int spot = 0; spot < 50; ++spot) {
    for (int i = 0; i < 4; ++i)
      volumes[spot][i] = std::exp2(((spot + i) % 2 == 0 ? 0.1 : -0.1) + (spot == 0 && i >= 2 ? 0.5 : 0));
  }
  // Student's t of 0.5 / sqrt(0.02 * 50 / 60) with all 120 degrees of freedom, from SciPy.
  EXPECT_NEAR(test_differences(two_groups(2), volumes).differences[0].p, 0.000175591, 1e-8);
}

TEST(GelCompare, APooledStandardCancelsWhatAGelDoesToASpot) {
  std::vector<Sample> samples;
  Matrix volumes(5);
  Random random(2);
  for (const std::string gel : {"a", "b", "c"}) {
    samples.insert(samples.end(), {{"", "", gel}, {"", "control", gel}, {"", "treated", gel}});
    for (std::size_t spot = 0; spot < 5; ++spot) {
      const double distortion = random.uniform(1, 9);
      for (const double amount : {1.0, 1.0, spot == 0 ? 2.0 : 1.0})
        volumes[spot].push_back(amount * distortion * random.normal(1, 0.01));
    }
  }
  const Statistics statistics = test_differences(samples, volumes);
  EXPECT_EQ(statistics.normalisation, Normalisation::standard);
  EXPECT_NEAR(statistics.differences[0].log2_fold_changes[0], 1, 0.05);
  EXPECT_EQ(std::ranges::count(statistics.differences, true, &Difference::picked), 1);
  EXPECT_GT(test_differences(samples, volumes, {.normalisation = Normalisation::median}).differences[0].cv, 0.1);
}

TEST(GelCompare, FindsTheChangedSpotsOfAWarpedStudy) {
  Context context({Backend::cpu});
  const auto study = simulate::gel_study({.size = 300, .spots = 100, .spot_sigma = 3}, 6);
  const Comparison result = compare_study(context, study);
  int right = 0;
  for (std::size_t i = 0; i < study.spots.size(); i += 10) {
    const auto& spots = result.detection.spots;
    const auto nearest = std::ranges::min_element(
        spots, {}, [&](const Spot& spot) { return std::hypot(spot.x - study.spots[i].x, spot.y - study.spots[i].y); });
    const Difference& difference = result.statistics.differences[nearest - spots.begin()];
    right += difference.picked && std::abs(difference.log2_fold_changes[0] - study.log2_fold_changes[i]) < 0.5 ? 1 : 0;
  }
  EXPECT_GE(right, 9);
  EXPECT_LE(std::ranges::count(result.statistics.differences, true, &Difference::picked), 12);
}

TEST(GelCompare, LandmarksAlignWhatTheSearchCannot) {
  Context context({Backend::cpu});
  Image<float> gel = simulate::gel({.size = 256, .spots = 90, .spot_sigma = 3}).image;
  std::ranges::transform(gel, gel.begin(), std::negate());
  auto turned = Image<float>::copy_of(gel);
  std::ranges::reverse(turned);
  const Warp unaided = align(context, gel, turned, 3);
  EXPECT_LT(unaided.correlation, unaided.chance);
  const Warp warp =
      align(context, gel, turned, 3, {{{20, 20}, {237, 233}}, {{230, 40}, {25, 217}}, {{100, 220}, {153, 35}}});
  EXPECT_NEAR(warp({70, 150}).x, 185, 0.2);
  EXPECT_NEAR(warp({70, 150}).y, 105, 0.2);
}

TEST(GelCompare, RefusesUnrelatedGelsAndSingleReplicates) {
  Context context({Backend::cpu});
  const auto unrelated = [](Index i) {
    return simulate::gel({.size = 256, .spots = 90, .spot_sigma = 3, .seed = i}).image;
  };
  EXPECT_THAT([&] { return compare(context, two_groups(2), unrelated); }, test::refuses("1 cannot be aligned to 0"));
  EXPECT_THAT([&] { return compare(context, two_groups(1), unrelated); }, test::refuses("'control' has one replicate"));
}

using GelCompareCuda = test::GpuTest;

TEST_F(GelCompareCuda, AgreesWithTheCpu) {
  Context context({Backend::cpu});
  const auto study = simulate::gel_study({.size = 200, .spots = 50, .spot_sigma = 3}, 2);
  const Comparison expected = compare_study(context, study);
  const Comparison found = compare_study(gpu(), study);
  ASSERT_TRUE(test::same_pixels(found.detection.labels, expected.detection.labels));
  for (std::size_t spot = 0; spot < found.volumes.size(); ++spot) {
    for (int i = 0; i < 4; ++i) EXPECT_NEAR(found.volumes[spot][i] / expected.volumes[spot][i], 1, 0.01);
  }
}

}  // namespace
}  // namespace biokern::gel
