#include "strain/phantoms.hpp"

namespace biokern::strain {
namespace {

TEST(StrainCpu, AgreesWithTheLiteralReference) {
  Context reference({Backend::reference});
  const Phantom phantom = awkward_phantom();
  int variant = 0;
  for (const Options& options : awkward_options()) {
    SCOPED_TRACE(variant++);
    const Result expected = phantom.track(reference, options);
    test::on_every_cpu_variant(
        [&](Context& context) { EXPECT_TRUE(agree(phantom.track(context, options), expected)); });
  }
}

// Depending on the motion, a surface needs lags above, below or beside those that the search summed.
TEST(StrainCpu, CompletesTheLagsAroundEveryWinner) {
  Context reference({Backend::reference});
  for (const double lines : {0.3, -3.4, 2.7}) {
    SCOPED_TRACE(lines);
    const Phantom phantom(
        {.samples = 300, .lines = 48, .compression = 0.004, .axial_shift = 1.3 * lines, .lateral_shift = lines});
    const Result expected = phantom.track(reference, {.method = Method::paper});
    ASSERT_GT(expected.valid_share, 0.5);
    test::on_every_cpu_variant(
        [&](Context& context) { EXPECT_TRUE(agree(phantom.track(context, {.method = Method::paper}), expected)); });
  }
}

TEST(StrainCpu, ThreadsChangeNothing) {
  const Phantom phantom({.samples = 900, .lines = 150, .compression = 0.03});
  Context one({Backend::cpu}, 1);
  Context three({Backend::cpu}, 3);
  EXPECT_TRUE(test::same_pixels(phantom.track(one).axial, phantom.track(three).axial));
}

class StrainCuda : public test::GpuTest {};

TEST_F(StrainCuda, AgreesWithTheLiteralReference) {
  Context reference({Backend::reference});
  const Phantom phantom = awkward_phantom();
  int variant = 0;
  for (const Options& options : awkward_options()) {
    SCOPED_TRACE(variant++);
    EXPECT_TRUE(agree(phantom.track(gpu(), options), phantom.track(reference, options)));
  }
}

TEST_F(StrainCuda, TakesCroppedFramesInGpuMemory) {
  const Phantom phantom = awkward_phantom();
  const Image<float> resident = to_device(phantom.frames);
  const auto track_part = [](const Image<float>& frames) {
    const auto part = frames.view().crop({{3, 50}, {5, 300}, {0, 2}});
    return track(gpu(), part.slice(0), part.slice(1));
  };
  EXPECT_TRUE(test::same_pixels(track_part(resident).axial, track_part(phantom.frames).axial));
}

TEST_F(StrainCuda, RefusesNan) {
  Phantom phantom = awkward_phantom();
  phantom.frames(7, 9, 1) = NAN;
  EXPECT_THAT([&] { return phantom.track(gpu()); }, test::refuses("NaN"));
}

TEST_F(StrainCuda, LargeMotionAgreesWithTheCpu) {
  Context cpu({Backend::cpu});
  const Phantom phantom({.compression = 0.05, .axial_shift = -60, .lateral_shift = 6, .snr_db = 12});
  EXPECT_TRUE(agree(phantom.track(gpu()), phantom.track(cpu)));
}

TEST_F(StrainCuda, StreamsLikeTheCpu) {
  Context cpu({Backend::cpu});
  const Phantom phantom({.samples = 300, .lines = 40, .frames = 3, .radius_mm = 2});
  Stream on_gpu(gpu(), phantom.frame(0).shape);
  Stream on_cpu(cpu, phantom.frame(0).shape);
  for (Index i = 0; i < 3; ++i) {
    on_gpu.push(phantom.frame(i));
    on_cpu.push(phantom.frame(i));
  }
  EXPECT_TRUE(agree(on_gpu.total(), on_cpu.total()));
}

}  // namespace
}  // namespace biokern::strain
