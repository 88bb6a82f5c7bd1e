// The network and its inputs.
#include <bit>

#include "support/backends.hpp"
#include "tumor/evidence.hpp"

namespace biokern::tumor {
namespace {

/// Noise reaches every weight, and saturates some activations.
std::vector<Activation> noise(bool volume, Index views) {
  const auto values = test::random_image<Activation>({views * network(volume).grid.size() * kInputs}, kMostActive + 1);
  return {values.begin(), values.end()};
}

void check_networks(Context& context) {
  static const Answers for_volume = reference::infer(network(true), noise(true, 1));
  static const Answers for_slices = reference::infer(network(false), noise(false, 3));
  EXPECT_TRUE(infer(context, network(true), noise(true, 1)) == for_volume);
  EXPECT_TRUE(infer(context, network(false), noise(false, 3)) == for_slices);
  EXPECT_NE(std::ranges::min(for_volume.odds), std::ranges::max(for_volume.odds));
}

TEST(TumorNetwork, CpuGivesTheReferencesAnswers) { test::on_every_cpu_variant(check_networks); }

TEST(TumorNetwork, WeightsAreSmallEnoughForSixteenBitSums) {
  for (const Network* each : {&network(true), &large_network(), &network(false)}) {
    for (const Layer& layer : each->layers) {
      EXPECT_GE(std::ranges::min(layer.weights), -63);
      EXPECT_LE(std::ranges::max(layer.weights), 63);
      EXPECT_LT(std::ranges::max(layer.multiplier), 1 << kScaleBits);
      EXPECT_EQ(layer.outputs % kBlock + layer.grid.x % 4 + layer.quads() % 4, 0);
      EXPECT_TRUE(std::has_single_bit(static_cast<std::size_t>(layer.grid.size())));
    }
  }
}

TEST(TumorNetwork, TheGridKeepsARampWhetherItAveragesOrInterpolates) {
  Context context({Backend::cpu});
  const Box box = Box::whole({101, 13, 40});
  Image<float> ramp(box.shape());
  maxflow::for_each_node(box,
                         [&](Index x, Index y, Index z) { ramp(x, y, z) = static_cast<float>(x + 2 * y + 3 * z); });
  const Image<float> cells = to_grid(context, ramp, {32, 32, 32});
  maxflow::for_each_node({{2, 30}, {2, 30}, {2, 30}}, [&](Index x, Index y, Index z) {
    const Vector3 p = cells_to_voxels(cells.shape(), box)({1.0 * x, 1.0 * y, 1.0 * z});
    ASSERT_NEAR(cells(x, y, z), p[0] + 2 * p[1] + 3 * p[2], 1e-3);
  });
}

TEST(TumorNetwork, InputsAreWindowRankLikenessAndCloseness) {
  Image<float> cells({64, 64});
  for (Index i = 0; i < cells.size(); ++i) cells[i] = static_cast<float>(i % 64);
  const std::vector<Activation> inputs = features(cells, std::vector<Voxel>{{16, 20, 0}});
  const auto at = [&](Index x) { return std::span(&inputs[(Index{20} * 64 + x) * kInputs], kInputs); };
  EXPECT_THAT(at(16), testing::ElementsAre(32, 32, 64, 127));
  // A third of the cells lie within 11 columns of the seed's, and the bell halves after 8 cells.
  EXPECT_THAT(at(24), testing::ElementsAre(48, 48, 64 + 63 * 8 / (8 + 22), 63));
}

TEST(TumorNetwork, BothEndsOfAStrokeAreShown) {
  std::vector<Voxel> seeds;
  maxflow::for_each_node({{0, 32}, {7, 10}}, [&](Index x, Index y, Index z) { seeds.push_back({x, y, z}); });
  const std::vector<Voxel> cells = seed_cells(seeds, Box::whole({32, 32}), {32, 32});
  ASSERT_EQ(cells.size(), kShownSeeds);
  EXPECT_EQ(std::pair(cells.front()[0], cells.back()[0]), (std::pair<Index, Index>(31, 0)));
}

TEST(TumorNetwork, OddsAreInterpolatedInTheirRegionAndBackgroundOutside) {
  Image<Odds> odds({2, 1});
  odds[1] = 400;
  const OddsMap map(odds, {{2, 6}, {0, 1}}, {8, 1});
  std::vector<int> row(8);
  for (Index x = 0; x < 8; ++x) row[x] = map.field().at(x, 0, 0);
  EXPECT_THAT(row, testing::ElementsAre(-kMostOdds, -kMostOdds, 0, 100, 300, 400, -kMostOdds, -kMostOdds));
}

using TumorNetworkCuda = test::GpuTest;

TEST_F(TumorNetworkCuda, GivesTheReferencesAnswers) {
  check_networks(gpu());
  Context cpu({Backend::cpu});
  EXPECT_TRUE(infer(gpu(), network(true), noise(true, 3)) == infer(cpu, network(true), noise(true, 3)));
}

TEST_F(TumorNetworkCuda, PreparesTheCpusInputs) {
  Context cpu({Backend::cpu});
  for (const Shape shape : {Shape{125, 85, 34}, Shape{9, 14, 5}, Shape{301, 40}}) {
    const Image<float> first = test::random_image<float>(shape, 200);
    Image<float> second(shape, -7);
    second(4, 5) = 1;
    const std::array channels{first.view(), std::as_const(second).view()};
    const std::array<Voxel, 3> seeds{{{0, 0, 0}, {31, 9, 0}, {12, 31, 0}}};
    const Box part{{2, shape.x - 1}, {3, shape.y}, {shape.z / 4, shape.z}};
    for (const Sight& sight : {Sight{channels, Box::whole(shape), {}}, Sight{channels, part, seeds, true}}) {
      EXPECT_TRUE(show(gpu(), network(shape.z > 1), sight) == show(cpu, network(shape.z > 1), sight))
          << to_string(sight.region);
    }
  }
}

}  // namespace
}  // namespace biokern::tumor
