#include <numbers>

#include "lumen/outline.hpp"
#include "lumen/phantoms.hpp"
#include "lumen/reference/path.hpp"

namespace biokern::lumen {
namespace {

class LumenAccuracy : public ::testing::Test {
 protected:
  Context context{{Backend::cpu}};

  double dice_of(const simulate::PullbackOptions& phantom_options, const Options& options = {}) {
    const auto phantom = phantom_of(phantom_options);
    return dice(context, segment(context, phantom.frames.view(), options), phantom.lumen);
  }
};

TEST(LumenPath, TheForwardPassMatchesBruteForce) {
  constexpr int kSize = 6;
  Rules rules = Rules::of(Method::paper, kSize, 0);
  rules.penalty = 9;
  const auto costs = test::random_image<Cost>({kSize, kSize}, 200);
  std::array<int, kSize> best{};
  best.fill(kCostCap);
  for (int code = 0; code < 46656; ++code) {
    int total = 0;
    int radius = code % kSize;
    for (int ray = 0, rest = code; ray < kSize; ++ray, rest /= kSize) {
      const int move = std::abs(rest % kSize - std::exchange(radius, rest % kSize));
      total += costs(radius, ray) + (move > rules.reach ? kCostCap : rules.penalty * move);
    }
    best[radius] = std::min(best[radius], total);
  }
  Image<Cost> totals({kSize, kSize});
  reference_forward(rules, costs, totals, 0, kSize, -1);
  for (int r = 0; r < kSize; ++r) EXPECT_EQ(totals(r, kSize - 1) - totals(0, kSize - 1), best[r] - best[0]);
}

TEST(LumenPath, ClosesWhereTheCheapestOpenPathIsASpiral) {
  const Rules rules = Rules::of(Method::paper, 200, 0);
  Image<Cost> costs({200, kRays}, 100);
  for (int ray = 0; ray < kRays; ++ray) {
    for (int r = ray / 9; r < 200; r += 40) costs(r, ray) = 0;
  }
  Image<Cost> totals({200, path_rows(kRays)});
  std::array<int, kRays> path{};
  closed_path(
      rules, totals,
      [&](int first, int rows, int start) { reference_forward(rules, costs, totals, first, rows, start); }, path);
  for (int ray = 0; ray < kRays; ++ray) EXPECT_LE(std::abs(path[ray] - path[wrap(ray + 1)]), rules.reach);
}

TEST(LumenMeasure, AnEllipseOffTheAxisHasItsAreaAndDiameters) {
  std::array<float, kRays> radii{};
  // Seen from a focus, with half axes of 2 and 1.6.
  for (int ray = 0; ray < kRays; ++ray) radii[ray] = static_cast<float>(1.28 / (1 + 0.6 * directions()[ray].x));
  Frame frame;
  measure(radii, frame);
  EXPECT_NEAR(frame.area_mm2, std::numbers::pi * 3.2, 0.005);
  EXPECT_NEAR(frame.min_diameter_mm, 3.2, 0.002);
  EXPECT_NEAR(frame.max_diameter_mm, 4, 0.002);
  EXPECT_NEAR(frame.eccentricity, 0.2, 0.001);
}

TEST_F(LumenAccuracy, TheReferenceFollowsAClearWallInBothMethods) {
  context = Context({Backend::reference});
  EXPECT_GT(dice_of({.frames = 3, .size = 400}), 0.992);
  EXPECT_GT(dice_of({.frames = 3, .size = 400, .eccentricity = 0.3}, {.method = Method::paper}), 0.985);
}

TEST_F(LumenAccuracy, HoldsWithBloodStrutsAndACatheterAtTheWall) {
  EXPECT_GT(dice_of({.frames = 12, .size = 500, .blood = 1}), 0.97);
  EXPECT_LT(dice_of({.frames = 12, .size = 500, .blood = 1}, {.method = Method::paper}), 0.8);
  EXPECT_GT(dice_of({.frames = 12, .size = 500, .struts = 12}), 0.985);
  EXPECT_GT(dice_of({.frames = 12, .size = 500, .field_mm = 9, .radius_mm = 2, .eccentricity = 1}), 0.985);
}

TEST_F(LumenAccuracy, NeedsNoRetuningBetweenFieldsOfFiveAndTenMillimetres) {
  for (const double field_mm : {5, 10}) {
    const auto phantom = phantom_of({.frames = 6, .field_mm = field_mm, .radius_mm = 1.3});
    const Result result = segment(context, phantom.frames.view());
    EXPECT_GT(dice(context, result, phantom.lumen), 0.99);
    EXPECT_EQ(flagged(result), 0);
    EXPECT_NEAR(result.settings.sheath_radius_mm.value_or(0), 0.45, 0.025);
  }
}

TEST_F(LumenAccuracy, FlagsBranchesBloodAndTheGuideCatheter) {
  for (const double width_mm : {0.35, 1.5}) {
    // The branch is centred on frame 3.
    const auto phantom =
        phantom_of({.frames = 10, .size = 500, .frame_pitch_mm = 1, .branches = 1, .branch_width_mm = width_mm});
    const Result result = segment(context, phantom.frames.view());
    EXPECT_TRUE(result.frames[3].doubts.side_branch) << width_mm;
    EXPECT_EQ(flagged(result), 1);
  }
  EXPECT_EQ(
      count_of(segment(context, phantom_of({.frames = 4, .size = 500, .blood = 1}).frames.view()), &Doubts::blood), 4);
  EXPECT_LE(flagged(segment(context, phantom_of({.frames = 10, .size = 500, .struts = 10}).frames.view())), 1);

  const Result result = segment(context, phantom_of({.frames = 8, .size = 500, .guide_frames = 2}).frames.view());
  EXPECT_EQ(count_of(result, &Doubts::guide_catheter), 2);
  EXPECT_LT(result.summary.minimum.value_or(Site{9}).frame, 6);
  EXPECT_THAT(context.take_warnings(), ::testing::Contains(::testing::Field(&Warning::code, "flagged_minimum")));
}

TEST_F(LumenAccuracy, FindsTheCatheterInAnExportWithASidePanel) {
  const auto phantom = phantom_of({.frames = 4, .size = 500});
  const Image<Rgb> sepia = simulate::as_console_export(phantom.frames);
  Image<Rgb> screen({800, 560, 4});
  screen.spacing_mm = sepia.spacing_mm;
  for (Index z = 0; z < 4; ++z) {
    for (Index y = 0; y < 500; ++y) {
      std::copy_n(sepia.row(y, z), 500, &screen(290, y + 20, z));
      std::fill_n(screen.row(y, z), 250, sepia(250, y));
    }
  }
  const Result result = segment(context, screen.view());
  EXPECT_NEAR(result.settings.centre.value_or(Point{}).x, 539.5, 1);
  EXPECT_NEAR(result.settings.centre.value_or(Point{}).y, 269.5, 1);
  EXPECT_NEAR(result.frames[1].area_mm2 / segment(context, phantom.frames.view()).frames[1].area_mm2, 1, 0.01);
}

TEST_F(LumenAccuracy, PolarFramesMayDrift) {
  auto phantom = phantom_of({.frames = 3, .size = 900, .a_lines = 504});
  for (Image<std::uint8_t>* image : {&phantom.frames, &phantom.lumen}) {
    for (Index y = 0; y < 504; ++y) std::shift_left(image->row(y, 1), image->row(y + 1, 1), 9);
  }
  Pullback pullback(phantom.frames.view());
  pullback.polar = PolarLayout{.first_degrees = 30, .clockwise = false, .drift = {0, 9, 0}};
  const Result result = segment(context, pullback);
  EXPECT_GT(dice(context, result, phantom.lumen), 0.99);
  // The border is drawn 0.009 mm beyond the true one.
  const auto radius_of = [](double area) { return std::sqrt(area / std::numbers::pi); };
  EXPECT_NEAR(radius_of(result.frames[1].area_mm2),
              radius_of(std::get<std::vector<double>>(phantom.truth.columns[1].values)[1]) + 0.009, 0.004);
}

TEST_F(LumenAccuracy, SeamsAndPaddedLinesChangeNeitherContourNorMask) {
  const auto phantom = phantom_of({.frames = 2, .size = 700, .a_lines = 360});
  Pullback plain(phantom.frames.view());
  plain.polar.emplace();
  const auto stored = [](const Image<std::uint8_t>& image) {
    Image<std::uint8_t> moved({image.shape().x, 400, 2});
    moved.spacing_mm = image.spacing_mm;
    for (Index y = 0; y < 720; ++y)
      std::copy_n(image.row(y), image.shape().x, moved.row((y + (y < 360 ? 30 : 200)) % 360, y / 360));
    return moved;
  };
  const Image<std::uint8_t> frames = stored(phantom.frames);
  Pullback turned(frames.view());
  turned.polar = PolarLayout{.seam = {30, 200}, .lines = {360, 360}};
  const Result result = segment(context, turned);
  const Result expected = segment(context, plain);
  for (Index i = 0; i < result.radii_mm.size(); ++i) ASSERT_NEAR(result.radii_mm[i], expected.radii_mm[i], 0.04);
  EXPECT_GT(dice(context, result, stored(phantom.lumen)), 0.99);
  turned.polar->lines[1] = 150;
  EXPECT_THAT([&] { return segment(context, turned); }, test::refuses("seam at 200"));
}

TEST_F(LumenAccuracy, AClearFeatureOfOneFrameIsKept) {
  auto phantom = phantom_of({.frames = 3, .size = 500, .stenosis = 0});
  const Result clean = segment(context, phantom.frames.view());
  const Point wall = contour(clean, 1)[20];
  const auto x = static_cast<Index>(wall.x);
  const auto y = static_cast<Index>(wall.y);
  for (Index row = y - 20; row < y + 20; ++row) std::fill_n(&phantom.frames(x - 18, row, 1), 30, 200);
  EXPECT_GT(clean.radii_mm(20, 1) - segment(context, phantom.frames.view()).radii_mm(20, 1), 0.15);
}

TEST_F(LumenAccuracy, NeighboursShowWhatOneFrameHides) {
  auto phantom = phantom_of({.frames = 3, .size = 500, .frame_pitch_mm = 0.02, .stenosis = 0});
  const Result clean = segment(context, phantom.frames.view());
  for (Index y = 280; y < 500; ++y) std::fill_n(&phantom.frames(0, y, 1), 500, 0);
  const auto error = [&](const Options& options) {
    return std::abs(segment(context, phantom.frames.view(), options).radii_mm(90, 1) - clean.radii_mm(90, 1));
  };
  EXPECT_GT(error({.independent_frames = true}), 0.08);
  EXPECT_LT(error({}), 0.03);
}

TEST_F(LumenAccuracy, ALesionThatHugsTheCatheterIsTheMinimum) {
  const Result result =
      segment(context, phantom_of({.frames = 24, .size = 400, .radius_mm = 1, .stenosis = 0.85}).frames.view());
  const Site minimum = result.summary.minimum.value_or(Site{});
  EXPECT_NEAR(minimum.area_mm2, 0.636, 0.04);
  EXPECT_TRUE(result.frames[minimum.frame].doubts.tight);
  EXPECT_TRUE(result.summary.cautions.doubtful_minimum);
  EXPECT_EQ(count_of(result, &Doubts::blood), 0);
}

}  // namespace
}  // namespace biokern::lumen
