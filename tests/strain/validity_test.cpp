#include "core/random.hpp"
#include "strain/phantoms.hpp"

namespace biokern::strain {
namespace {

class StrainValidity : public ::testing::TestWithParam<Refinement> {
 protected:
  static constexpr Index kLines = 96;
  static constexpr Index kSamples = 700;

  [[nodiscard]] Result tracked() { return phantom.track(context, {.refinement = GetParam()}); }
  [[nodiscard]] static double valid_share(const Result& result, Range samples) {
    double valid = 0;
    double all = 0;
    for (Index i = 0; i < result.valid.size(); ++i) {
      if (!samples.contains(result.samples[i / result.valid.shape().x])) continue;
      valid += result.valid[i];
      ++all;
    }
    return valid / all;
  }
  [[nodiscard]] float peak() const { return std::ranges::max(phantom.frames); }

  Context context{{Backend::cpu}};
  Phantom phantom{{.samples = kSamples, .lines = kLines, .compression = 0.01, .stiffness_ratio = 1}};
};

TEST_P(StrainValidity, NoiseOnAnOffsetIsNotValid) {
  Random random(3);
  const float offset = 0.04F * peak();
  for (Index i = 0; i < phantom.frames.size(); ++i) {
    float& sample = phantom.frames[i];
    sample = offset + (i / kLines % kSamples < 450 ? sample : static_cast<float>(random.uniform(-0.3, 0.3)) * offset);
  }
  const Result result = tracked();
  EXPECT_GT(valid_share(result, {60, 400}), 0.9);
  EXPECT_EQ(valid_share(result, {500, kSamples}), 0);
}

TEST_P(StrainValidity, AnEchoThatStaysWithTheProbeIsNotValid) {
  const float loud = peak();
  for (Index i = 0; i < phantom.frames.size(); ++i) {
    const Index sample = i / kLines % kSamples;
    if (sample < 160)
      phantom.frames[i] +=
          loud * std::sin(0.8F * static_cast<float>(sample) + 1e-3F * static_cast<float>(sample * sample));
  }
  const Result result = tracked();
  EXPECT_EQ(valid_share(result, {0, 150}), 0);
  EXPECT_GT(valid_share(result, {260, 640}), 0.9);
}

TEST_P(StrainValidity, ValidNodesAreRightOnBothSidesOfASlip) {
  constexpr Index kSlip = 9;
  const double limit = GetParam() == Refinement::global ? 1 : 1.5;
  for (Index x = 0; x < 45; ++x) {
    for (Index y = kSamples - 1; y >= kSlip; --y) phantom.frames(x, y, 1) = phantom.frames(x, y - kSlip, 1);
  }
  const Result result = tracked();
  for (Index i = 0; i < result.valid.size(); ++i) {
    const Index line = result.lines[i % result.valid.shape().x];
    const Index sample = result.samples[i / result.valid.shape().x];
    const double truth = rf_motion(phantom.truth, static_cast<double>(sample), static_cast<double>(line)).axial +
                         (line < 45 ? kSlip : 0);
    EXPECT_TRUE(result.valid[i] == 0 || std::abs(result.axial[i] - truth) < limit) << line << ", " << sample;
  }
  EXPECT_GT(valid_share(result, {60, 640}), 0.65);
}

INSTANTIATE_TEST_SUITE_P(Each, StrainValidity, ::testing::Values(Refinement::global, Refinement::windows));

}  // namespace
}  // namespace biokern::strain
