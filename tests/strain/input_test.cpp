#include "strain/phantoms.hpp"

namespace biokern::strain {
namespace {

using test::refuses;
using ::testing::Contains;
using ::testing::Each;

class StrainInput : public ::testing::Test {
 protected:
  Context context{{Backend::cpu}};
  Phantom phantom = awkward_phantom();

  [[nodiscard]] auto tracking(const Options& options = {}) {
    return [this, options] { return phantom.track(context, options); };
  }
};

TEST_F(StrainInput, RefusesShapesThatDoNotFit) {
  EXPECT_THAT([&] { return track(context, phantom.frame(0), phantom.frame(1).crop({{0, 50}, {0, 403}})); },
              refuses("same shape"));
  EXPECT_THAT([&] { return track(context, {}, {}); }, refuses("larger than the frame"));
  EXPECT_THAT(tracking({.kernel = {61, 55}}), refuses("larger than the frame"));
  EXPECT_THAT(tracking({.kernel = {60, 11}}), refuses("odd"));
  EXPECT_THAT(tracking({.step = {0, 4}}), refuses("step"));
}

TEST_F(StrainInput, RefusesWhatIsNotRf) {
  for (float& sample : phantom.frames) sample = std::abs(sample);
  EXPECT_THAT(tracking(), refuses("envelope"));
  phantom.frames(7, 9) = NAN;
  EXPECT_THAT(tracking(), refuses("NaN"));
  std::ranges::fill(phantom.frames, 0.0F);
  EXPECT_THAT(tracking(), refuses("all zeros"));
}

TEST_F(StrainInput, UnrelatedFramesHaveNoValidNode) {
  const Phantom other({.seed = 2, .samples = 403, .lines = 53});
  for (const Method method : {Method::best, Method::paper}) {
    const Result result = track(context, phantom.frame(0), other.frame(0), {.method = method});
    EXPECT_THAT(std::vector(result.valid.begin(), result.valid.end()), Each(0));
    EXPECT_EQ(result.quality, 0);
    EXPECT_THAT(context.take_warnings(), Contains(::testing::Field(&Warning::code, "unrelated_frames")));
  }
}

TEST_F(StrainInput, AmplitudeDoesNotMatter) {
  const Result expected = phantom.track(context);
  for (float& sample : phantom.frames) sample *= 1e-22F;
  EXPECT_TRUE(agree(phantom.track(context), expected));
}

TEST_F(StrainInput, PaddingIsFilledInAndInvalid) {
  const Result result = phantom.track(context);
  const Index last = result.valid.shape().y - 1;
  ASSERT_GT(result.samples.back(), 360);
  EXPECT_EQ(result.valid(5, last), 0);
  EXPECT_NEAR(result.axial(5, last), rf_motion(phantom.truth, static_cast<double>(result.samples.back()), 26).axial,
              0.5);
}

TEST_F(StrainInput, MillimetresNeedASpacing) {
  const Options options{.kernel = {1.18, 1.7, true}};
  EXPECT_EQ(phantom.track(context, options).settings.kernel, (Extent{61, 11}));
  phantom.frames.spacing_mm = {};
  EXPECT_THAT(tracking(options), refuses("--sampling-rate"));
  EXPECT_TRUE(std::isnan(phantom.track(context).shear_strain(3, 3)));
}

}  // namespace
}  // namespace biokern::strain
