#include <numbers>

#include "lumen/phantoms.hpp"

namespace biokern::lumen {
namespace {

template <class Cell>
const std::vector<Cell>& column(const Table& table, std::string_view name) {
  return std::get<std::vector<Cell>>(std::ranges::find(table.columns, name, &Table::Column::name)->values);
}

class LumenStent : public ::testing::Test {
 protected:
  Stent stent_of(const simulate::PullbackPhantom& phantom) {
    return segment(context, phantom.frames.view(), {.stent = true}).stent.value_or(Stent{});
  }

  Context context{{Backend::cpu}};
};

TEST_F(LumenStent, FindsTheStrutsAndTheirDistanceFromTheWall) {
  const auto phantom = phantom_of({.seed = 5, .frames = 8, .size = 500, .stenosis = 0.2, .blood = 0.3, .struts = 10});
  const Stent stent = stent_of(phantom);
  const Table& truth = phantom.struts;
  for (const Strut& strut : stent.struts) {
    std::size_t row = 10 * strut.frame;
    const auto off = [&](std::size_t i) {
      return std::abs(std::remainder(column<double>(truth, "degrees")[i] - strut.degrees, 360));
    };
    for (std::size_t i = row, end = row + 10; i < end; ++i) row = off(i) < off(row) ? i : row;
    EXPECT_LT(off(row), 3);
    const double distance_mm = column<double>(truth, "distance_mm")[row];
    EXPECT_NEAR(strut.distance_mm, distance_mm, 0.05);
    EXPECT_EQ(strut.malapposed, distance_mm < -0.15);
  }
  EXPECT_GE(std::ssize(stent.struts), std::ranges::count(column<Index>(truth, "hidden"), 0) * 9 / 10);
  EXPECT_EQ(stent.malappositions.size(), 1);
}

TEST_F(LumenStent, MeasuresItsExpansionAgainstTheVesselBesideIt) {
  const Stent stent = stent_of(
      phantom_of({.frames = 20, .size = 400, .frame_pitch_mm = 0.5, .stenosis = 0, .struts = 12, .stent_share = 0.5}));
  EXPECT_EQ(stent.frames, (Range{5, 15}));
  // The struts' faces stand 0.12 mm inside the wall on average.
  EXPECT_NEAR(stent.minimum.value_or(Site{}).area_mm2, std::numbers::pi * 1.38 * 1.38, 0.25);
  EXPECT_NEAR(stent.expansion.value_or(0), 0.83, 0.04);
}

TEST_F(LumenStent, BloodAndAWireAreNoStent) {
  EXPECT_TRUE(stent_of(phantom_of({.frames = 6, .size = 400, .blood = 1, .branches = 1})).struts.empty());
  EXPECT_THAT(context.take_warnings(), ::testing::Contains(::testing::Field(&Warning::code, "no_stent")));
}

}  // namespace
}  // namespace biokern::lumen
