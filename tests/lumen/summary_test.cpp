#include "lumen/summary.hpp"

#include "support/backends.hpp"

namespace biokern::lumen {
namespace {

std::vector<Frame> frames_of(std::initializer_list<double> areas, double pitch_mm = 1) {
  std::vector<Frame> frames;
  for (const double area : areas) frames.push_back({.area_mm2 = area});
  place_frames(frames, pitch_mm);
  return frames;
}

Index frame_of(const std::optional<Site>& site) { return site.value_or(Site{-1}).frame; }

TEST(LumenSummary, CountsFlaggedFramesThatShowALumen) {
  auto frames = frames_of({20, 9, 12, 5, 1, 4, 2, 6, 9, 6, 6, 30}, 2.5);
  frames[2].doubts.side_branch = frames[4].doubts.blood = frames[5].doubts.weak_edge = true;
  frames[4].shows_lumen = false;
  frames[6].excluded = true;
  const Summary summary = summarise(frames);
  EXPECT_EQ(frame_of(summary.minimum), 5);
  EXPECT_TRUE(summary.cautions.doubtful_minimum);
  EXPECT_EQ(frame_of(summary.flagged_minimum), 4);
  EXPECT_EQ(frame_of(summary.reference_before), 1);
  EXPECT_EQ(frame_of(summary.reference_after), 8);
  EXPECT_EQ(summary.area_stenosis, 1 - 4 / 9.0);
  EXPECT_EQ(summary.diameter_stenosis, 1 - 2 / 3.0);
  EXPECT_EQ(summary.lesion_length_mm, 12.5);
  EXPECT_EQ(summary.volume_mm3, 107 * 2.5);

  frames[4].accepted = true;
  EXPECT_EQ(frame_of(summarise(frames).minimum), 4);
  EXPECT_FALSE(summarise(frames).cautions.doubtful_minimum);
}

TEST(LumenSummary, HasNoLengthsWithoutAPitch) {
  const Summary summary = summarise(frames_of({8, 3, 8}, NAN));
  EXPECT_EQ(frame_of(summary.minimum), 1);
  EXPECT_FALSE(summary.volume_mm3 || summary.reference_before || summary.lesion_length_mm);
}

TEST(LumenSummary, SaysWhenItRestsOnThePullbacksEnd) {
  const auto frames = frames_of({9, 8, 3, 7, 8, 7});
  EXPECT_TRUE(summarise(frames).cautions.pullback_end);
  const Summary chosen = summarise(frames, std::array<Index, 2>{1, 4});
  EXPECT_FALSE(chosen.cautions.pullback_end);
  EXPECT_EQ(chosen.area_stenosis, 1 - 3 / 8.0);
}

TEST(LumenSummary, ListsEachLesionButNoTaper) {
  const Summary summary = summarise(frames_of({8, 9, 5, 4, 8, 9, 8, 2, 3, 8, 9, 8, 7, 6, 5}));
  ASSERT_EQ(summary.lesions.size(), 2);
  EXPECT_EQ(summary.lesions[0].frames, (Range{2, 4}));
  EXPECT_EQ(summary.lesions[1].frames, (Range{7, 9}));
}

TEST(LumenSummary, FollowsUnevenSteps) {
  auto frames = frames_of({8, 4, 8, 8, 8});
  place_frames(frames, std::array{0.0, 1.0, 2.0, 2.5, 3.0});
  EXPECT_EQ(summarise(frames).volume_mm3, 8 + 4 + 8 * (0.75 + 0.5 + 0.5));
  EXPECT_THAT([&] { place_frames(frames, std::array{0.0, 1.0}); }, test::refuses("one position for each"));
}

}  // namespace
}  // namespace biokern::lumen
