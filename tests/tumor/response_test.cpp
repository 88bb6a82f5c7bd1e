// Registration, RECIST's rules and uptake.
#include "tumor/response.hpp"

#include "biokern/simulate/ct.hpp"
#include "support/backends.hpp"
#include "tumor/uptake.hpp"

namespace biokern::tumor {
namespace {

TEST(TumorResponse, CategoriesFollowRecist) {
  const auto category = [](double nadir_mm, const std::vector<Size>& sizes) {
    return recist_category(sizes, nadir_mm);
  };
  EXPECT_EQ(category(50, {{50, 50, 35}}), "PR");
  EXPECT_EQ(category(50, {{50, 50, 35.1}}), "SD");
  EXPECT_EQ(category(50, {{50, 50, 59.9}}), "SD");
  EXPECT_EQ(category(50, {{50, 50, 60}}), "PD");
  EXPECT_EQ(category(12, {{12, 12, 16}}), "SD") << "growth must also reach 5 mm";
  EXPECT_EQ(category(20, {{50, 22, 26}}), "PD") << "growth counts from the nadir";
  EXPECT_EQ(category(50, {{30, 30, 0}, {20, 20, 9.9, true}}), "CR");
  EXPECT_EQ(category(50, {{30, 30, 0}, {20, 20, 10, true}}), "PR");
  EXPECT_EQ(category(0, {{30, 0, 3}}), "PD") << "a lesion came back after a complete response";
}

TEST(TumorResponse, FindsAScanThatWasMovedAndTurned) {
  Context context({Backend::cpu});
  const auto first = simulate::ct(context, {.size = 64, .slices = 20, .slice_step_mm = 8});
  const auto second = simulate::ct(context, {.size = 80, .slices = 22, .slice_step_mm = 7, .diameter_mm = 30});
  const Placement moved{{40, -25, 900}, {{{0.995, 0.0998, 0}, {-0.0998, 0.995, 0}, {0, 0, 1}}}};
  const Scan before(first.image, Placement{});
  const Scan after(second.image, moved);
  const Match match = register_scan(context, overview(context, before), after);
  EXPECT_GT(match.likeness, 0.6);
  // The phantoms share their middles.
  EXPECT_LT(distance(match.motion(to_patient(before)({31.5, 31.5, 10})), to_patient(after)({39.5, 39.5, 11})), 4);
  auto noise = test::random_image<float>({40, 40, 20}, 100);
  noise.spacing_mm = {8, 8, 8};
  EXPECT_LT(register_scan(context, overview(context, before), noise).likeness, 0.3);
}

TEST(TumorResponse, UptakeIsTakenOnThePetsOwnVoxels) {
  Image<float> ct({40, 40, 40});
  ct.spacing_mm = {1, 1, 1};
  Image<float> pet({10, 10, 10}, 2);
  pet.spacing_mm = {4, 4, 4};
  pet(5, 5, 5) = 10;
  const Box box{{18, 26}, {18, 22}, {18, 22}};
  const Lesion lesion{box, Image<std::uint8_t>(box.shape(), 1), {.voxels = 128}};
  const Uptake uptake = uptake_of(lesion, {ct, Placement{}}, {pet, Placement{}});
  EXPECT_EQ(uptake.max, 10);
  EXPECT_EQ(uptake.mean, 6);
  // The hot voxel is 64 of the sphere's 1000 cubic millimetres.
  EXPECT_NEAR(uptake.peak, 2 + 8 * 0.064, 0.06);
}

}  // namespace
}  // namespace biokern::tumor
