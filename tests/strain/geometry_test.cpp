#include <numbers>

#include "strain/backends.hpp"
#include "strain/phantoms.hpp"

namespace biokern::strain {
namespace {

using test::refuses;

const Options kSector{.sampling_rate_hz = 20e6, .sector_degrees = 70, .apex_mm = 10};

TEST(StrainGeometry, AUniformStrainInASectorIsUniformInCartesianAxes) {
  const Plan plan({129, 1000}, {}, kSector);
  Result result = blank_result(plan);
  const double sample_mm = plan.spacing_mm.y.value_or(0);
  std::vector<Outcome> outcomes;
  for (const Index sample : result.samples) {
    for (const Index line : result.lines) {
      const auto [x, z] = position_mm(result, static_cast<double>(line), static_cast<double>(sample));
      const Point moved{x + 0.001 * x + 0.0006 * z + 0.02, z - 0.002 * z + 0.03 + 10};
      const double to_line = 64 + std::atan2(moved.x, moved.y) / (70 * std::numbers::pi / 180) * 128;
      const double to_sample = (std::hypot(moved.x, moved.y) - 10) / sample_mm;
      outcomes.push_back({{{static_cast<float>(to_sample - static_cast<double>(sample)),
                            static_cast<float>(to_line - static_cast<double>(line))}}});
    }
  }
  for (int i = 0; i < plan.nodes.size(); ++i)
    plan.differentiate(outcomes.data())(i / plan.nodes.count.x, i % plan.nodes.count.x);
  summarise({outcomes}, result);
  const Cartesian fields = to_cartesian(result);
  for (const Index x : {3, 15, 26}) {
    EXPECT_NEAR(fields.strain_xx(x, 20), 0.001, 2e-5);
    EXPECT_NEAR(fields.strain_zz(x, 20), -0.002, 2e-5);
    EXPECT_NEAR(fields.strain_xz(x, 20), 0.0003, 2e-5);
    EXPECT_NEAR(fields.principal_strain_min(x, 20), -0.0005 - std::hypot(0.0015, 0.0003), 2e-5);
  }
  EXPECT_GT(result.axial_strain(3, 20), -0.0018);
}

TEST(StrainGeometry, RefusesWhatNoProbeHas) {
  const auto planning = [](const Options& options) { return [=] { return Plan({64, 400}, {}, options); }; };
  EXPECT_THAT(planning({.pitch_mm = 0.0003}), refuses("not metres"));
  EXPECT_THAT(planning({.pitch_mm = 300}), refuses("not micrometres"));
  EXPECT_THAT(planning({.sector_degrees = 60}), refuses("--apex-distance"));
  EXPECT_THAT(planning({.sector_degrees = 60, .apex_mm = 40}), refuses("--sampling-rate"));
  EXPECT_THAT(planning({.estimator = Estimator::quadratic, .refinement = Refinement::global}), refuses("--estimator"));
}

TEST(StrainGeometry, SmoothingWidensTheEdgeThatIsReported) {
  Context context({Backend::cpu});
  const Phantom phantom({.samples = 1100, .lines = 96, .radius_mm = 3});
  const auto width_with = [&](int window) {
    return compare(phantom.track(context, {.strain_window = window}), {{42, 54}, {500, 600}}, {{42, 54}, {950, 1050}})
        .edge_width_mm;
  };
  EXPECT_GT(width_with(11), 1.3 * width_with(3));
}

}  // namespace
}  // namespace biokern::strain
