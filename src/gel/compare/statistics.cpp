// Normalisation, tests and principal components of a table of volumes.
#include <Eigen/Eigenvalues>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <numbers>
#include <numeric>

#include "biokern/gel/compare.hpp"
#include "core/fail.hpp"

namespace biokern::gel {
namespace {

/// For each group, its samples.
using Members = std::vector<std::vector<std::size_t>>;

Members find_groups(const std::vector<Sample>& samples, std::vector<std::string>& names) {
  Members members;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].group.empty()) continue;
    const auto known = std::ranges::find(names, samples[i].group) - names.begin();
    if (known == std::ssize(names)) names.push_back(samples[i].group);
    members.resize(names.size());
    members[known].push_back(i);
  }
  if (names.size() < 2) refuse("the design has {} group(s) but a comparison needs two or more", names.size());
  for (std::size_t group = 0; group < names.size(); ++group) {
    if (members[group].size() < 2)
      refuse("the group '{}' has one replicate but a test needs two or more; check its spelling", names[group]);
  }
  return members;
}

std::size_t standard_of(const std::vector<Sample>& samples, const Sample& sample) {
  const auto is_its_standard = [&](const Sample& other) { return other.group.empty() && other.gel == sample.gel; };
  if (sample.gel.empty() || std::ranges::count_if(samples, is_its_standard) != 1) {
    refuse("{} needs exactly one image of the group 'standard' with the same gel; or choose another normalisation",
           sample.name);
  }
  return std::ranges::find_if(samples, is_its_standard) - samples.begin();
}

Matrix normalised(const std::vector<Sample>& samples, const Matrix& volumes, Normalisation how) {
  Matrix logs(volumes.size(), std::vector<double>(samples.size(), NAN));
  std::vector<double> means(volumes.size());
  std::vector<std::size_t> tested;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!samples[i].group.empty()) tested.push_back(i);
  }
  for (const std::size_t i : tested) {
    const std::size_t standard = how == Normalisation::standard ? standard_of(samples, samples[i]) : i;
    for (std::size_t spot = 0; spot < volumes.size(); ++spot) {
      logs[spot][i] = std::log2(volumes[spot].at(i) / (standard == i ? 1 : volumes[spot].at(standard)));
      if (!std::isfinite(logs[spot][i]))
        refuse("the volume of spot {} on {} is not a positive number", spot + 1, samples[i].name);
      means[spot] += logs[spot][i] / static_cast<double>(tested.size());
    }
  }
  if (volumes.empty()) return logs;
  for (const std::size_t i : tested) {
    std::vector<double> ratios;
    double total = 0;
    for (std::size_t spot = 0; spot < volumes.size(); ++spot) {
      ratios.push_back(logs[spot][i] - means[spot]);
      total += volumes[spot][i];
    }
    std::ranges::sort(ratios);
    const double shift = how == Normalisation::total
                             ? std::log2(total / 100)
                             : (ratios[(ratios.size() - 1) / 2] + ratios[ratios.size() / 2]) / 2;
    for (std::vector<double>& row : logs) row[i] -= shift;
  }
  return logs;
}

/// One spot's abundances, by group.
struct Moments {
  Moments(const std::vector<double>& row, const Members& members) {
    double count = 0;
    double grand = 0;
    for (const auto& group : members) {
      const auto size = static_cast<double>(group.size());
      double& mean = means.emplace_back();
      double& variance = variances.emplace_back();
      for (const std::size_t i : group) mean += row[i] / size;
      for (const std::size_t i : group) variance += std::pow(row[i] - mean, 2) / (size - 1);
      within += variance * (size - 1);
      grand += mean * size;
      count += size;
    }
    freedom = count - static_cast<double>(members.size());
    within /= freedom;
    for (std::size_t g = 0; g < members.size(); ++g) {
      between += static_cast<double>(members[g].size()) * std::pow(means[g] - grand / count, 2) /
                 static_cast<double>(members.size() - 1);
    }
  }

  std::vector<double> means;
  std::vector<double> variances;
  /// Mean squares, and the degrees of freedom of the first.
  double within = 0;
  double between = 0;
  double freedom = 0;
};

/// P(F > signal / noise); a t test is the case of one degree above. Identical replicates give no evidence.
double tail(double signal, double noise, double above, double below) {
  return noise > 0 ? boost::math::ibeta(below / 2, above / 2, below / (below + above * signal / noise)) : 1;
}

/// The scaled inverse chi-square that the spots' variances are drawn from, by the moments of their logarithms.
struct Prior {
  double freedom = 0;
  double variance = 0;
  /// What all spots together have; no test has more.
  double pooled_freedom = INFINITY;
};

Prior fit_prior(const std::vector<Moments>& spots) {
  using boost::math::digamma;
  using boost::math::trigamma;
  std::vector<double> logs;
  for (const Moments& spot : spots) {
    if (spot.within > 0) logs.push_back(std::log(spot.within));
  }
  if (logs.size() < 3) return {};
  const double half = spots[0].freedom / 2;
  const double mean = std::reduce(logs.begin(), logs.end()) / static_cast<double>(logs.size());
  double excess = -trigamma(half);
  for (const double value : logs) excess += std::pow(value - mean, 2) / static_cast<double>(logs.size() - 1);
  const double pooled = 2 * half * static_cast<double>(spots.size());
  if (excess <= 0) {
    // The variances differ no more than chance explains, so all spots share their mean.
    double sum = 0;
    for (const Moments& spot : spots) sum += spot.within;
    return {INFINITY, sum / static_cast<double>(spots.size()), pooled};
  }
  // trigamma falls, so bisection finds half the prior's freedom.
  double low = 1e-3;
  double high = 1e9;
  for (int i = 0; i < 60; ++i) (trigamma(std::sqrt(low * high)) > excess ? low : high) = std::sqrt(low * high);
  return {2 * low, std::exp(mean - digamma(half) + std::log(half) + digamma(low) - std::log(low)), pooled};
}

double p_value(const Moments& spot, const Members& members, Test test, Prior prior) {
  if (test == Test::welch && members.size() == 2) {
    const auto size = [&](int g) { return static_cast<double>(members[g].size()); };
    const double a = spot.variances[0] / size(0);
    const double b = spot.variances[1] / size(1);
    return tail(std::pow(spot.means[1] - spot.means[0], 2), a + b, 1,
                (a + b) * (a + b) / (a * a / (size(0) - 1) + b * b / (size(1) - 1)));
  }
  const double freedom = spot.freedom + prior.freedom;
  const double variance = prior.variance + spot.freedom / freedom * (spot.within - prior.variance);
  return tail(spot.between, variance, static_cast<double>(members.size() - 1), std::min(freedom, prior.pooled_freedom));
}

void add_components(Statistics& statistics, const Members& members, std::size_t samples) {
  std::vector<std::size_t> tested;
  for (const auto& group : members) tested.insert(tested.end(), group.begin(), group.end());
  const Index count = std::ssize(tested);
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(count, count);
  Eigen::VectorXd values(count);
  for (const std::vector<double>& row : statistics.abundances) {
    for (Index i = 0; i < count; ++i) values(i) = row[tested[i]];
    values.array() -= values.mean();
    for (Index i = 0; i < count; ++i) gram.col(i) += values(i) * values;
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(gram);
  const auto variance = [&](Index rank) { return std::max(0.0, solver.eigenvalues()(count - 1 - rank)); };
  const auto score = [&](Index i, Index rank) {
    return solver.eigenvectors()(i, count - 1 - rank) * std::sqrt(variance(rank));
  };
  statistics.components.assign(samples, {NAN, NAN});
  for (Index i = 0; i < count; ++i) statistics.components[tested[i]] = {score(i, 0), score(i, 1)};
  statistics.explained = {variance(0) / gram.trace(), variance(1) / gram.trace()};
}

}  // namespace

std::vector<std::size_t> ranking(const Statistics& statistics) {
  std::vector<std::size_t> order(statistics.differences.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t spot) { return statistics.differences[spot].p; });
  return order;
}

Statistics test_differences(const std::vector<Sample>& samples, const Matrix& volumes, const CompareOptions& options) {
  Statistics statistics{.normalisation = options.normalisation};
  const Members members = find_groups(samples, statistics.groups);
  if (options.normalisation == Normalisation::automatic) {
    statistics.normalisation =
        std::ranges::count(samples, "", &Sample::group) > 0 ? Normalisation::standard : Normalisation::median;
  }
  statistics.abundances = normalised(samples, volumes, statistics.normalisation);
  std::vector<Moments> spots;
  spots.reserve(volumes.size());
  for (const std::vector<double>& row : statistics.abundances) spots.emplace_back(row, members);
  const Prior prior = options.test == Test::moderated ? fit_prior(spots) : Prior{};
  for (const Moments& spot : spots) {
    Difference& difference = statistics.differences.emplace_back();
    for (std::size_t group = 1; group < members.size(); ++group)
      difference.log2_fold_changes.push_back(spot.means[group] - spot.means[0]);
    difference.p = p_value(spot, members, options.test, prior);
    difference.cv = std::sqrt(std::expm1(spot.within * std::numbers::ln2 * std::numbers::ln2));
  }
  const std::vector<std::size_t> order = ranking(statistics);
  double q = 1;
  for (std::size_t rank = order.size(); rank > 0; --rank) {
    Difference& difference = statistics.differences[order[rank - 1]];
    const auto [lowest, highest] = std::ranges::minmax(spots[order[rank - 1]].means);
    difference.q = q = std::min(q, difference.p * static_cast<double>(order.size()) / static_cast<double>(rank));
    difference.picked = q <= options.max_q && highest - lowest >= std::log2(options.min_fold_change);
  }
  add_components(statistics, members, samples.size());
  return statistics;
}

}  // namespace biokern::gel
