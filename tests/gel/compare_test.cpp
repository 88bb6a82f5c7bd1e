#include "biokern/gel/compare.hpp"

#include "biokern/simulate/gel.hpp"
#include "gel/compare/spline.hpp"
#include "gel/compare/warping.hpp"
#include "ops/resample.hpp"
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
  Matrix volumes(48, std::vector<double>(4, 1));
  for (int spot = 0; spot < 48; ++spot) {
    volumes[spot][spot % 4] = std::exp2(0.1);
    volumes[spot][spot % 4 ^ 1] = std::exp2(-0.1);
  }
  volumes[0][2] = volumes[0][3] = std::exp2(0.3);
  // Student's t of 0.3 / 0.1 with all 96 degrees of freedom, from SciPy.
  EXPECT_NEAR(test_differences(two_groups(2), volumes).differences[0].p, 0.003439291, 1e-8);
}

TEST(GelCompare, ADesignThatCannotBeEstimatedNamesItsColumns) {
  const auto with = [](std::string_view subjects, std::string_view batches) {
    std::vector<Sample> samples = two_groups(static_cast<int>(subjects.size()) / 2);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      samples[i].subject = subjects[i] == ' ' ? "" : subjects.substr(i, 1);
      samples[i].batch = batches.substr(i, 1);
    }
    return [samples] { return test_differences(samples, {}); };
  };
  EXPECT_THAT(with("abcabc", "111222"), test::refuses("'batch' and 'group' are confounded"));
  EXPECT_THAT(with("aabccd", "111111"), test::refuses("'subject' and 'group' are confounded"));
  EXPECT_THAT(with("abab", "1223"), test::refuses("'subject', 'batch' and 'group' are confounded"));
  EXPECT_THAT(with("abab", "1221"), test::refuses("leave no replicates"));
  EXPECT_THAT(with("abcab ", "111111"), test::refuses("5 has no subject"));
  EXPECT_NO_THROW(with("abcabc", "123123")());
  EXPECT_NO_THROW(with("abcdef", "121212")());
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

TEST(GelCompare, RefusesUnrelatedGelsAndAGroupWithoutReplicates) {
  Context context({Backend::cpu});
  const auto unrelated = [](Index i) {
    return simulate::gel({.size = 256, .spots = 90, .spot_sigma = 3, .seed = i}).image;
  };
  EXPECT_THAT([&] { return compare(context, two_groups(2), unrelated); }, test::refuses("cannot be aligned to"));
  EXPECT_THAT([&] { return compare(context, {{"a", "control"}, {"b", "treated"}, {"c", "treated"}}, unrelated); },
              test::refuses("'control' has one replicate"));
}

/// Four small gels, which a test may spoil.
class GelStudy : public testing::Test {
 protected:
  [[nodiscard]] Comparison run(const CompareOptions& options = {}) {
    return compare(
        context, two_groups(std::ssize(study.images) / 2),
        [&](Index i) { return Image<float>::copy_of(study.images[i]); }, options);
  }
  [[nodiscard]] bool warned(const std::string& code) const {
    return std::ranges::count(context.warnings(), code, &Warning::code) > 0;
  }
  /// Puts the upper left of an unrelated gel in place of that of image `i`.
  void spoil(Index i, Shape part) {
    const auto other = simulate::gel_study({.size = 256, .spots = 150, .spot_sigma = 2.5, .seed = 9}, 1);
    for (Index y = 0; y < part.y; ++y) std::copy_n(other.images[0].row(y), part.x, study.images[i].row(y));
  }

  Context context{{Backend::cpu}};
  simulate::GelStudy study = simulate::gel_study({.size = 256, .spots = 150, .spot_sigma = 2.5}, 2);
};

TEST_F(GelStudy, ACleanOneGivesNoWarningAndSmallResiduals) {
  for (const Part& part : run().parts) EXPECT_LT(part.residual, 0.5);
  EXPECT_THAT(context.warnings(), testing::IsEmpty());
}

TEST_F(GelStudy, OneGelAgainstOneGivesRatiosWithoutATest) {
  study.images.erase(study.images.begin() + 1, study.images.begin() + 3);
  const std::vector<Difference> differences = run().statistics.differences;
  EXPECT_GT(differences.size(), 100);
  for (const Difference& difference : differences)
    EXPECT_TRUE(std::isfinite(difference.log2_fold_changes[0]) && std::isnan(difference.q) && !difference.picked);
  EXPECT_TRUE(warned("no_replicates"));
}

TEST_F(GelStudy, ABlankScanIsLeftOutWhereverItStands) {
  for (const Index blank : {0, 2}) {
    Image<float> kept = std::exchange(study.images[blank], test::random_image<float>({256, 256}, 100));
    const Comparison result = run();
    EXPECT_EQ(result.parts[blank].use, Part::Use::blank);
    EXPECT_GT(result.volumes.size(), 100);
    EXPECT_TRUE(std::isnan(result.volumes[0][blank]) && std::isfinite(result.statistics.differences[0].q));
    study.images[blank] = std::move(kept);
  }
  EXPECT_TRUE(warned("blank_image"));
}

TEST_F(GelStudy, SpotsInAPartThatDoesNotMatchAreNotTested) {
  spoil(3, {110, 110});
  const Comparison result = run();
  std::array<int, 2> tested{};
  std::array<int, 2> all{};
  for (std::size_t i = 0; i < result.volumes.size(); ++i) {
    const double far = std::max(result.detection.spots[i].x, result.detection.spots[i].y);
    if (far > 95 && far < 140) continue;
    all.at(far > 95 ? 1 : 0) += 1;
    tested.at(far > 95 ? 1 : 0) += result.statistics.differences[i].tested ? 1 : 0;
  }
  EXPECT_LT(tested[0], all[0] / 3);
  EXPECT_GT(tested[1], 0.95 * all[1]);
  EXPECT_TRUE(warned("unmatched_spots"));
}

TEST_F(GelStudy, SpotsThatOneScanCutsOffAreLeftOut) {
  study.images[1] = Image<float>::copy_of(study.images[1].view().crop({{0, 256}, {0, 215}}));
  EXPECT_LT(std::ranges::max(run().detection.spots, {}, &Spot::y).y, 218);
  EXPECT_TRUE(warned("spots_left_out"));
}

TEST_F(GelStudy, WhatLiesOutsideTheRegionDoesNotMoveTheWarps) {
  const CompareOptions options{.detection = {.region = Box{{0, 256}, {90, 256}}}};
  const Comparison clean = run(options);
  spoil(0, {256, 90});
  EXPECT_EQ(run(options).warps[2].controls, clean.warps[2].controls);
}

TEST(GelCompare, TheWarpFollowsALocalBulge) {
  Context context({Backend::cpu});
  Image<float> gel = simulate::gel({.size = 400, .spots = 500, .spot_sigma = 2.2}).image;
  std::ranges::transform(gel, gel.begin(), std::negate());
  // Nine pixels, within a sixth of the gel.
  const auto source = [](Point p) {
    const double bulge = 9 * std::exp(-(std::pow(p.x - 150, 2) + std::pow(p.y - 230, 2)) / (2 * 35 * 35));
    return Point{p.x + bulge, p.y - 0.5 * bulge};
  };
  Image<float> bent(gel.shape());
  for (Index y = 0; y < 400; ++y) {
    for (Index x = 0; x < 400; ++x) bent(x, y) = ops::sample_at(gel, source({1.0 * x, 1.0 * y}));
  }
  const Warp warp = align(context, bent, gel, 2.2);
  for (int x = 40; x < 360; x += 10) {
    const Point place{1.0 * x, 230};
    EXPECT_LT(std::hypot(warp(place).x - source(place).x, warp(place).y - source(place).y), 1) << x;
  }
}

TEST(GelCompare, EveryCpuVariantWarpsAsTheSplineSays) {
  const Image<float> image = test::random_image<float>({53, 41}, 100);
  Warp warp =
      affine_warp({67, 37}, [](Point p) { return Point{0.9 * p.x + 0.1 * p.y - 3.03, p.y - 0.2 * p.x + 6.07}; });
  warp.controls[5].x += 4;
  test::on_every_cpu_variant([&](Context& context) {
    const Image<float> seen = WarpedView(image, warp, {67, 37}, NAN).image(context);
    for (Index i = 0; i < seen.size(); ++i) {
      const auto [y, x] = std::div(i, Index{67});
      ASSERT_THAT(seen[i], testing::NanSensitiveFloatNear(ops::sample_at(image, warp({1.0 * x, 1.0 * y})), 0.01F)) << i;
    }
  });
}

/// Four gels of two sizes, one with a margin and one with a hot pixel.
simulate::GelStudy untidy_study(Index size) {
  auto study = simulate::gel_study({.size = size, .spots = size / 3, .spot_sigma = 3}, 2);
  study.images[1] = Image<float>::copy_of(study.images[1].view().crop({{0, size - 7}, {0, size}}));
  std::fill_n(study.images[2].begin(), 9 * size, 65535.F);
  study.images[3](50, 60) = -1e7F;
  return study;
}

void expect_same(const Comparison& found, const Comparison& expected) {
  EXPECT_GT(expected.volumes.size(), 20);
  EXPECT_TRUE(test::same_pixels(found.fused, expected.fused));
  EXPECT_TRUE(test::same_pixels(found.detection.labels, expected.detection.labels));
  EXPECT_EQ(found.volumes, expected.volumes);
  for (std::size_t i = 0; i < found.parts.size(); ++i) {
    EXPECT_EQ(found.parts[i].matched, expected.parts[i].matched);
    EXPECT_EQ(found.parts[i].residual, expected.parts[i].residual);
  }
}

TEST(GelCompare, EveryCpuVariantEqualsTheReference) {
  Context reference({Backend::reference});
  const auto study = untidy_study(128);
  const Comparison expected = compare_study(reference, study);
  test::on_every_cpu_variant([&](Context& context) { expect_same(compare_study(context, study), expected); });
}

using GelCompareCuda = test::GpuTest;

TEST_F(GelCompareCuda, EqualsTheReference) {
  Context reference({Backend::reference});
  for (const Index size : {128, 333}) {
    const auto study = untidy_study(size);
    expect_same(compare_study(gpu(), study), compare_study(reference, study));
  }
}

}  // namespace
}  // namespace biokern::gel
