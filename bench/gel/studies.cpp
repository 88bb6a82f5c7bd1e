// False discoveries and power of the whole comparison, from pixels to q, over simulated six-against-six studies;
// and its speed.
#include <fmt/core.h>

#include <chrono>

#include "biokern/gel/compare.hpp"
#include "biokern/simulate/gel.hpp"
#include "core/parallel.hpp"
#include "harness/bench.hpp"

namespace biokern::bench {
namespace {

struct Outcome {
  double false_share = 0;
  double found_share = 0;
  double null_with_picks = 0;
};

/// Of the first twelve images, as six against six.
gel::Comparison compare(Context& context, const simulate::GelStudy& study) {
  std::vector<gel::Sample> samples(12);
  for (int i = 0; i < 12; ++i) samples[i] = {fmt::format("gel {}", i), i < 6 ? "control" : "treated"};
  return gel::compare(context, samples,
                      [&](Index i) { return Image<float>(study.images[i].storage(), study.images[i].shape()); });
}

Outcome run_study(Index seed) {
  const simulate::GelOptions options{.size = 256, .spots = 80, .spot_sigma = 2.5, .seed = seed};
  Context context({Backend::cpu}, 1);
  const auto study = simulate::gel_study(options, 6);
  const gel::Comparison result = compare(context, study);
  // With twelve replicates, all that are compared come from the first group.
  const auto null = compare(context, simulate::gel_study(options, 12)).statistics.differences;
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
          static_cast<double>(std::ranges::count(found, true)) / static_cast<double>(changed),
          std::ranges::any_of(null, &gel::Difference::picked) ? 1.0 : 0.0};
}

const Benchmark studies("studies", [] {
  constexpr Index kStudies = 200;
  std::vector<Outcome> outcomes(kStudies);
  Context context({Backend::cpu});
  parallel_tasks(context, kStudies, [&](Index seed, int /*worker*/) { outcomes[seed] = run_study(seed); });
  for (const auto& [name, share] : {std::pair{"false discovery rate at q = 0.05", &Outcome::false_share},
                                    {"two-fold changes found", &Outcome::found_share},
                                    {"studies without a change that have a pick", &Outcome::null_with_picks}}) {
    double mean = 0;
    double square = 0;
    for (const Outcome& outcome : outcomes) {
      mean += outcome.*share / kStudies;
      square += outcome.*share * outcome.*share / kStudies;
    }
    fmt::print("{}: {:.3f}, standard error {:.3f}\n", name, mean, std::sqrt((square - mean * mean) / (kStudies - 1)));
  }
});

/// The milliseconds of each stage, in one more run.
std::string stage_times(Context& context, const simulate::GelStudy& study) {
  using Clock = std::chrono::steady_clock;
  std::string text;
  std::string running;
  Clock::time_point since;
  const auto enter = [&](std::string_view stage, double /*fraction*/) {
    if (stage == running) return;
    const std::chrono::duration<double, std::milli> spent = Clock::now() - since;
    if (!running.empty()) text += fmt::format("{} {:.0f} ms; ", running, spent.count());
    running = stage;
    since = Clock::now();
  };
  context.on_progress(enter);
  static_cast<void>(compare(context, study));
  enter("", 0);
  context.on_progress({});
  return text;
}

const Benchmark speed("compare", [] {
  const auto study = simulate::gel_study({.size = 2048}, 6);
  for (auto& contender : contenders(false)) {
    Comparison table("Twelve gels of 2048x2048, " + contender.name);
    table.add("detecting on each", measure([&] {
                for (const Image<float>& image : study.images) static_cast<void>(gel::detect(contender.context, image));
              }));
    const Measurement time = measure([&] { static_cast<void>(compare(contender.context, study)); });
    table.add("comparing them", time, {.remark = stage_times(contender.context, study)});
  }
});

}  // namespace
}  // namespace biokern::bench
