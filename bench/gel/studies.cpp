// False discoveries and power of the whole comparison, from pixels to q, over simulated six-against-six studies.
#include <fmt/core.h>

#include "biokern/gel/compare.hpp"
#include "biokern/simulate/gel.hpp"
#include "core/parallel.hpp"
#include "harness/bench.hpp"

namespace biokern::bench {
namespace {

struct Outcome {
  double false_share = 0;
  double found_share = 0;
};

Outcome run_study(Index seed) {
  const auto study = simulate::gel_study({.size = 256, .spots = 80, .spot_sigma = 2.5, .seed = seed}, 6);
  std::vector<gel::Sample> samples(12);
  for (int i = 0; i < 12; ++i) samples[i] = {fmt::format("gel {} of study {}", i, seed), i < 6 ? "control" : "treated"};
  Context context({Backend::cpu}, 1);
  const auto result = gel::compare(context, samples, [&](Index i) { return Image<float>::copy_of(study.images[i]); });
  std::vector<bool> found(study.spots.size());
  double discoveries = 0;
  double mistakes = 0;
  for (std::size_t i = 0; i < result.volumes.size(); ++i) {
    if (result.statistics.differences[i].q > 0.05) continue;
    const gel::Spot& spot = result.detection.spots[i];
    const auto distance = [&](const simulate::GelSpot& truth) {
      return std::hypot(truth.x - spot.x, truth.y - spot.y);
    };
    const auto nearest = std::ranges::min_element(study.spots, {}, distance) - study.spots.begin();
    const bool right = distance(study.spots[nearest]) <= 3 &&
                       study.log2_fold_changes[nearest] * result.statistics.differences[i].log2_fold_changes[0] > 0;
    found[nearest] = found[nearest] || right;
    discoveries += 1;
    mistakes += right ? 0 : 1;
  }
  const auto changed = std::ranges::count_if(study.log2_fold_changes, [](double change) { return change != 0; });
  return {mistakes / std::max(discoveries, 1.0),
          static_cast<double>(std::ranges::count(found, true)) / static_cast<double>(changed)};
}

const Benchmark studies("studies", [] {
  constexpr Index kStudies = 200;
  std::vector<Outcome> outcomes(kStudies);
  Context context({Backend::cpu});
  parallel_tasks(context, kStudies, [&](Index seed, int /*worker*/) { outcomes[seed] = run_study(seed); });
  for (const auto& [name, share] : {std::pair{"false discovery rate at q = 0.05", &Outcome::false_share},
                                    {"two-fold changes found", &Outcome::found_share}}) {
    double mean = 0;
    double square = 0;
    for (const Outcome& outcome : outcomes) {
      mean += outcome.*share / kStudies;
      square += outcome.*share * outcome.*share / kStudies;
    }
    fmt::print("{}: {:.3f}, standard error {:.3f}\n", name, mean, std::sqrt((square - mean * mean) / (kStudies - 1)));
  }
});

}  // namespace
}  // namespace biokern::bench
