#include <map>

#include "lumen/phantoms.hpp"

namespace biokern::lumen {
namespace {

using test::refuses;

class LumenReview : public ::testing::Test {
 protected:
  Context context{{Backend::cpu}};
  simulate::PullbackPhantom phantom = phantom_of({.frames = 6, .size = 350});

  [[nodiscard]] auto segmenting(const Options& options = {}, const Corrections& corrections = {}) {
    return [=, this] { return segment(context, phantom.frames.view(), options, corrections); };
  }
};

TEST_F(LumenReview, AContourPassesThroughItsPins) {
  const Result plain = segmenting()();
  const Point pin = pixel_at(plain, 2, 77, plain.radii_mm(77, 2) + 0.5);
  const Result pinned = segmenting({}, {.pins = {{2, pin}}})();
  EXPECT_NEAR(contour(pinned, 2)[77].x, pin.x, 0.01);
  EXPECT_NEAR(contour(pinned, 2)[77].y, pin.y, 0.01);
  EXPECT_GT(pinned.frames[2].area_mm2, plain.frames[2].area_mm2);
  EXPECT_EQ(pinned.frames[5].area_mm2, plain.frames[5].area_mm2);
}

TEST_F(LumenReview, ExcludedFramesLeaveTheSummary) {
  const Result result = segmenting({}, {.excluded = {2}, .range = Range{0, 3}})();
  EXPECT_EQ(result.summary.minimum.value_or(Site{}).frame, 1);
  EXPECT_GT(result.frames[4].area_mm2, 0);
}

TEST_F(LumenReview, RefusesCorrectionsOutsideThePullback) {
  EXPECT_THAT(segmenting({}, {.pins = {{6, {250, 175}}}}), refuses("frame 6"));
  EXPECT_THAT(segmenting({}, {.pins = {{1, {175, 175}}}}), refuses("sheath"));
  EXPECT_THAT(segmenting({}, {.range = Range{2, 9}}), refuses("2:9"));
  EXPECT_THAT(segmenting({}, {.accepted = {6}}), refuses("frame 6"));
  EXPECT_THAT(segmenting({}, {.references = {-1}}), refuses("frame -1"));
  EXPECT_THAT(segmenting({}, {.references = {0, 1, 5}}), refuses("one or two"));
  EXPECT_THAT(segmenting({}, {.excluded = {1}, .references = {1}}), refuses("is excluded"));
}

TEST_F(LumenReview, RefusesMissingOrAbsurdGeometry) {
  EXPECT_THAT(segmenting({.centre = Point{-5, 100}}), refuses("--centre"));
  EXPECT_THAT([&] { return segment(context, ImageView<const std::uint8_t>()); }, refuses("needs a frame"));
  phantom.frames.spacing_mm = {};
  EXPECT_THAT(segmenting(), refuses("--pixel-size"));
}

TEST_F(LumenReview, BlankFramesAndOtherPicturesAreFlagged) {
  std::fill(phantom.frames.row(0, 1), phantom.frames.row(0, 2), 0);
  std::ranges::copy(test::random_image<std::uint8_t>({350, 350}, 256), phantom.frames.row(0, 2));
  Result result = segmenting()();
  EXPECT_TRUE(result.frames[1].doubts.not_oct);
  EXPECT_TRUE(result.frames[2].doubts.any());
  EXPECT_EQ(flagged(result), 2);

  for (Index i = 0; i < phantom.frames.size(); ++i) phantom.frames[i] = phantom.lumen[i] != 0 ? 10 : 200;
  result = segmenting()();
  EXPECT_EQ(count_of(result, &Doubts::not_oct), 6);
  EXPECT_FALSE(result.summary.minimum);
}

TEST_F(LumenReview, BloodThatFillsTheLumenIsFlagged) {
  for (Index y = 0; y < 350; ++y) {
    for (Index x = 0; x < 350; ++x) {
      const double beyond = std::hypot(static_cast<double>(x) - 174.5, static_cast<double>(y) - 174.5) - 23;
      if (beyond > 0) phantom.frames(x, y, 4) = static_cast<std::uint8_t>(180 * std::exp(-beyond / 30));
    }
  }
  const Result result = segmenting()();
  EXPECT_TRUE(result.frames[4].doubts.blood);
  EXPECT_EQ(result.summary.flagged_minimum.value_or(Site{}).frame, 4);
}

TEST_F(LumenReview, TheMeshIsWatertightAndHoldsTheVolume) {
  const Result result = segmenting()();
  const Mesh tube = mesh(result);
  std::map<std::pair<std::uint32_t, std::uint32_t>, int> edges;
  double volume = 0;
  for (const auto& corners : tube.triangles) {
    for (int k = 0; k < 3; ++k) {
      ++edges[{corners[k], corners[(k + 1) % 3]}];
      const auto& [a, b, c] = std::tie(tube.vertices_mm[corners[k]], tube.vertices_mm[corners[(k + 1) % 3]],
                                       tube.vertices_mm[corners[(k + 2) % 3]]);
      volume += a[0] * (double{b[1]} * c[2] - double{b[2]} * c[1]) / 6;
    }
  }
  EXPECT_TRUE(std::ranges::all_of(edges, [&](const auto& edge) {
    return edge.second == 1 && edges.contains({edge.first.second, edge.first.first});
  }));
  EXPECT_NEAR(volume / result.summary.volume_mm3.value_or(0), 1, 0.01);
}

}  // namespace
}  // namespace biokern::lumen
