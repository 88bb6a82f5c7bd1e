// From the tracker's outcomes to a Result.
#include <numbers>

#include "core/fail.hpp"
#include "strain/backends.hpp"

namespace biokern::strain {
namespace {

/// The part of the axial strain that is not noise. Nodes a kernel apart share no samples, so their noise differs.
double strain_share(const Result& result) {
  const auto apart = static_cast<Index>(std::ceil(result.settings.kernel.lateral / result.settings.step.lateral));
  double strain = 0;
  double difference = 0;
  for (Index y = 0; y < result.valid.shape().y; ++y) {
    for (Index x = apart; x < result.valid.shape().x; ++x) {
      if (result.valid(x, y) == 0 || result.valid(x - apart, y) == 0) continue;
      strain += std::abs(result.axial_strain(x, y));
      difference += std::abs(result.axial_strain(x, y) - result.axial_strain(x - apart, y));
    }
  }
  return strain > 0 ? std::max(0.0, 1 - difference / (std::numbers::sqrt2 * strain)) : 0;
}

}  // namespace

Result blank_result(const Plan& plan) {
  Result result;
  result.spacing_mm = plan.spacing_mm;
  result.settings = plan.settings;
  result.line_count = plan.frame.x;
  for (int i = 0; i < plan.nodes.count.z; ++i) result.samples.push_back(plan.nodes.centre(i, 0).z);
  for (int j = 0; j < plan.nodes.count.x; ++j) result.lines.push_back(plan.nodes.centre(0, j).x);
  const Shape shape{plan.nodes.count.x, plan.nodes.count.z};
  for (Image<float>* field : {&result.axial, &result.lateral, &result.axial_strain, &result.lateral_strain,
                              &result.shear_strain, &result.correlation}) {
    *field = Image<float>(shape);
  }
  result.valid = Image<std::uint8_t>(shape);
  return result;
}

bool summarise(const Tracked& tracked, Result& result) {
  Index echoes = 0;
  Index valid = 0;
  Index fallbacks = 0;
  Index convincing = 0;
  double correlation = 0;
  for (Index node = 0; node < result.valid.size(); ++node) {
    const Outcome& outcome = tracked.outcomes[node];
    const Estimate& e = outcome.estimate;
    result.axial[node] = e.shift.z;
    result.lateral[node] = e.shift.x;
    result.axial_strain[node] = outcome.axial_strain;
    result.lateral_strain[node] = outcome.lateral_strain;
    result.shear_strain[node] = outcome.shear_strain;
    result.correlation[node] = e.rho;
    result.valid[node] = outcome.valid ? 1 : 0;
    echoes += e.has_echo ? 1 : 0;
    valid += outcome.valid ? 1 : 0;
    fallbacks += outcome.valid && e.fell_back ? 1 : 0;
    convincing += e.rho >= 0.8F ? 1 : 0;
    correlation += e.rho;
  }
  // The best of many lags matches unrelated speckle at up to 0.7, but seldom better.
  const bool related = convincing * 10 > echoes;
  if (!related) {
    std::ranges::fill(result.valid, 0);
    valid = fallbacks = 0;
  }
  const auto per = [](auto sum, Index count) {
    return static_cast<double>(sum) / static_cast<double>(std::max<Index>(count, 1));
  };
  result.valid_share = per(valid, echoes);
  result.mean_correlation = per(correlation, echoes);
  result.fallback_share = per(fallbacks, valid);
  result.quality = result.valid_share * result.mean_correlation * strain_share(result);
  result.settings.search = Extent{static_cast<double>(tracked.search.z), static_cast<double>(tracked.search.x)};
  return related;
}

void summarise_and_warn(Context& context, const Tracked& tracked, Result& result) {
  if (!summarise(tracked, result)) {
    context.warn({"unrelated_frames", "",
                  say("the frames seem unrelated, lie in different planes, or moved too far (mean correlation {:.2f}), "
                      "so no node is "
                      "valid; choose frames that are closer in time",
                      result.mean_correlation)});
  } else if (result.valid_share < 0.5) {
    context.warn({"few_valid_nodes", "", say("only {:.0f}% of the nodes could be tracked", 100 * result.valid_share)});
  }
  if (tracked.exceeds_search) {
    context.warn({"search_exceeded", "search",
                  say("the motion reaches the search range of {} samples and {} lines; give a larger --search{}",
                      tracked.search.z, tracked.search.x,
                      result.settings.method == Method::paper ? ", or use the default method" : "")});
  }
}

}  // namespace biokern::strain
