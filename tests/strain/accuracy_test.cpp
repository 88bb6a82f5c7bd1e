#include <numbers>

#include "strain/peak.hpp"
#include "strain/phantoms.hpp"

namespace biokern::strain {
namespace {

using std::numbers::pi;
using ::testing::Contains;
using ::testing::IsEmpty;

constexpr simulate::RfOptions kRigid{
    .samples = 400, .lines = 64, .compression = 0, .axial_shift = 1.3, .lateral_shift = 0.3};

/// A Gaussian with a cross term, peaking `offset` lags from the centre.
Estimate locate_gaussian(Estimator estimator, SurfacePoint offset, double lateral_width) {
  std::vector<double> values;
  for (int row = 0; row < kSurfaceSize; ++row) {
    for (int column = 0; column < kSurfaceSize; ++column) {
      const double z = 1.0 * (row - kSurfaceCentre) / kPhases - offset.z;
      const double x = (1.0 * (column - kSurfaceCentre) / kPhases - offset.x) / lateral_width;
      values.push_back(std::exp(-0.3 * (z * z + z * x + x * x)));
    }
  }
  Estimate estimate;
  locate_peak(Surface<double>{values.data(), kSurfaceSize}, {estimator, 0.9F}, estimate);
  return estimate;
}

TEST(StrainPeak, OnlyTheTwoDimensionalEstimatorsFollowATiltedPeak) {
  for (const Estimator estimator : {Estimator::coupled, Estimator::quadratic}) {
    const Estimate found = locate_gaussian(estimator, {0.31, -0.42}, 2);
    EXPECT_NEAR(found.shift.z, 0.31, 0.005);
    EXPECT_NEAR(found.shift.x, -0.42, 0.005);
    EXPECT_FALSE(found.fell_back);
  }
  EXPECT_GT(std::abs(locate_gaussian(Estimator::parabolic, {0.31, -0.42}, 2).shift.x + 0.42), 0.1);
}

TEST(StrainPeak, AnOpenContourFallsBackToTheQuadratic) {
  const Estimate found = locate_gaussian(Estimator::coupled, {0.31, -0.42}, 8);
  EXPECT_TRUE(found.fell_back);
  EXPECT_NEAR(found.shift.z, 0.31, 0.01);
}

TEST(StrainAccuracy, TheReferenceFindsARigidShiftAndBeatsTheParabola) {
  Context context({Backend::reference});
  const Phantom phantom(kRigid);
  const auto coupled = phantom.error(phantom.track(context, {.method = Method::paper}));
  const auto parabolic =
      phantom.error(phantom.track(context, {.method = Method::paper, .estimator = Estimator::parabolic}));
  EXPECT_LT(coupled.axial, 0.015);
  EXPECT_LT(coupled.lateral, 0.03);
  EXPECT_GT(parabolic.axial, 2 * coupled.axial);
  EXPECT_GT(parabolic.lateral, 2 * coupled.lateral);
  EXPECT_THAT(context.take_warnings(), IsEmpty());
}

TEST(StrainAccuracy, TheDefaultTracksFivePercentWhereThePaperWarns) {
  Context context({Backend::cpu});
  const Phantom phantom({.samples = 1200, .lines = 128, .compression = 0.05});
  const Result result = phantom.track(context);
  EXPECT_GT(result.valid_share, 0.85);
  EXPECT_LT(phantom.error(result).axial, 0.08);
  EXPECT_LT(phantom.error(result).lateral, 0.08);
  EXPECT_THAT(context.take_warnings(), IsEmpty());
  EXPECT_LT(phantom.track(context, {.method = Method::paper}).valid_share, 0.5);
  EXPECT_THAT(context.take_warnings(), Contains(::testing::Field(&Warning::code, "search_exceeded")));
}

TEST(StrainAccuracy, TheSearchWidensUntilItHoldsTheMotion) {
  Context context({Backend::cpu});
  const Phantom phantom({.samples = 1000, .lines = 128, .axial_shift = 110, .lateral_shift = -11});
  const Result result = phantom.track(context);
  EXPECT_GT(result.valid_share, 0.7);
  EXPECT_LT(phantom.error(result).axial, 0.08);
  EXPECT_GT(result.settings.search.value_or(Extent{}).axial, 110);
}

TEST(StrainAccuracy, StrainsAndRegionsMatchTheInclusion) {
  Context context({Backend::cpu});
  const Phantom phantom({.samples = 1400, .lines = 200});
  const Result result = phantom.track(context);
  const Contrast contrast = compare(result, {{88, 112}, {600, 800}}, {{10, 30}, {100, 300}});
  EXPECT_NEAR(contrast.target.mean, -0.004, 0.0003);
  EXPECT_NEAR(contrast.strain_ratio, 2.5, 0.3);
  EXPECT_GT(contrast.cnr, 20);

  const Index x = 14;
  const Index y = 18;
  const auto motion = [&](double dz, double dx) {
    return rf_motion(phantom.truth, static_cast<double>(result.samples[y]) + dz,
                     static_cast<double>(result.lines[x]) + dx);
  };
  constexpr double kAspect = simulate::kRfSampleMm / simulate::kRfPitchMm;
  const double shear = ((motion(0, 1).axial - motion(0, -1).axial) * kAspect +
                        (motion(1, 0).lateral - motion(-1, 0).lateral) / kAspect) /
                       4;
  EXPECT_NEAR(result.shear_strain(x, y), shear, 0.001);
  EXPECT_NEAR(result.lateral_strain(x, y), (motion(0, 1).lateral - motion(0, -1).lateral) / 2, 0.004);
  EXPECT_NEAR(axial_mm(result)(x, y), motion(0, 0).axial * simulate::kRfSampleMm, 0.001);
  EXPECT_NEAR(lateral_mm(result)(x, y), motion(0, 0).lateral * simulate::kRfPitchMm, 0.01);
}

TEST(StrainAccuracy, ARotationHasShearOnlyUnderAWrongPitch) {
  Context context({Backend::cpu});
  const Phantom phantom({.samples = 800, .lines = 96, .compression = 0, .rotation_degrees = 1});
  EXPECT_NEAR(phantom.track(context).shear_strain(10, 18), 0, 0.002);
  // The two derivatives, 0.0175 and -0.0175, are then halved and doubled.
  EXPECT_NEAR(phantom.track(context, {.pitch_mm = 2 * simulate::kRfPitchMm}).shear_strain(10, 18), -0.0131, 0.003);
}

TEST(StrainAccuracy, IqDataGivesTheMotionOfItsRf) {
  const Phantom phantom(kRigid);
  // Mixed down from 5 MHz, low-pass filtered and decimated to 10 MHz.
  Image<std::complex<float>> iq({kRigid.lines, kRigid.samples / 4, 2});
  for (Index i = 0; i < iq.size(); ++i) {
    const Index row = i / kRigid.lines;
    const Index centre = row % iq.shape().y * 4;
    for (Index y = std::max<Index>(centre - 12, 0); y < std::min<Index>(centre + 13, kRigid.samples); ++y) {
      const double t = static_cast<double>(y - centre) / 4;
      const double weight = (t == 0 ? 1 : std::sin(pi * t) / (pi * t)) * std::pow(std::cos(pi * t / 6.5), 2);
      iq[i] += std::complex<float>(weight * phantom.frames(i % kRigid.lines, y, row / iq.shape().y) *
                                   std::polar(1.0, -pi * static_cast<double>(y) / 4));
    }
  }
  const Modulated rebuilt = modulate(iq, 10e6, 5e6);
  ASSERT_EQ(rebuilt.sampling_rate_hz, 30e6);
  Context context({Backend::cpu});
  const Result result = track(context, rebuilt.rf.view().slice(0), rebuilt.rf.view().slice(1));
  EXPECT_NEAR(result.axial(6, 6), kRigid.axial_shift * 30 / 40, 0.03);
  EXPECT_NEAR(result.lateral(6, 6), kRigid.lateral_shift, 0.06);
}

}  // namespace
}  // namespace biokern::strain
