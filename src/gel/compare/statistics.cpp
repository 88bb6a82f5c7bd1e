// Tests and principal components of a table of volumes.
#include <Eigen/Eigenvalues>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <numbers>
#include <numeric>

#include "gel/compare/design.hpp"
#include "gel/compare/normalise.hpp"

namespace biokern::gel {
namespace {

/// P(F > signal / noise); a t test is the case of one degree above. Identical replicates give no evidence.
double tail(double signal, double noise, double above, double below) {
  if (!(noise > 0)) return 1;
  if (std::isinf(below)) return boost::math::gamma_q(above / 2, above * signal / noise / 2);
  return boost::math::ibeta(below / 2, above / 2, below / (below + above * signal / noise));
}

/// The scaled inverse chi-square that the spots' variances are drawn from.
struct Prior {
  double freedom = 0;
  double variance = 0;
  /// What all spots together have; no t test has more.
  double pooled_freedom = INFINITY;
};

/// By the moments of the logarithms of `variances`, which have `freedom` each (Smyth 2004).
Prior fit_prior(std::vector<double> variances, double freedom) {
  using boost::math::digamma;
  using boost::math::trigamma;
  if (variances.size() < 3) return {};
  const double least = 1e-5 * median(variances);
  if (least == 0) return {};
  const auto count = static_cast<double>(variances.size());
  double mean = 0;
  for (double& variance : variances) mean += std::log(variance = std::max(variance, least)) / count;
  const double half = freedom / 2;
  double excess = -trigamma(half);
  for (const double variance : variances) excess += std::pow(std::log(variance) - mean, 2) / (count - 1);
  // If the variances differ no more than chance explains, all spots share their mean.
  if (excess <= 0) return {INFINITY, std::reduce(variances.begin(), variances.end()) / count, freedom * count};
  // trigamma falls, so bisection finds half the prior's freedom.
  double low = 1e-3;
  double high = 1e9;
  for (int i = 0; i < 60; ++i) (trigamma(std::sqrt(low * high)) > excess ? low : high) = std::sqrt(low * high);
  return {2 * low, std::exp(mean - digamma(half) + std::log(half) + digamma(low) - std::log(low)), freedom * count};
}

double model_p(const Design& design, const Design::Fit& fit, Prior prior) {
  const auto changes = static_cast<double>(fit.changes.size());
  const double freedom = design.freedom() + prior.freedom;
  const double variance = prior.variance + design.freedom() / freedom * (fit.within - prior.variance);
  return tail(fit.between, variance, changes, changes == 1 ? std::min(freedom, prior.pooled_freedom) : freedom);
}

double welch_p(const Design& design, const std::vector<double>& row) {
  std::array<double, 2> means{};
  std::array<double, 2> errors{};
  double spread = 0;
  for (const int group : {0, 1}) {
    const auto size = static_cast<double>(design.members[group].size());
    for (const std::size_t i : design.members[group]) means.at(group) += row[i] / size;
    for (const std::size_t i : design.members[group])
      errors.at(group) += std::pow(row[i] - means.at(group), 2) / (size - 1) / size;
    spread += errors.at(group) * errors.at(group) / (size - 1);
  }
  const double error = errors[0] + errors[1];
  return tail(std::pow(means[1] - means[0], 2), error, 1, error * error / spread);
}

/// Between the highest and the lowest group.
double span_of(const Difference& difference) {
  const auto [lowest, highest] = std::ranges::minmax(difference.log2_fold_changes);
  return std::max(highest, 0.0) - std::min(lowest, 0.0);
}

void add_tests(Statistics& statistics, const Design& design, const std::vector<Design::Fit>& fits,
               const CompareOptions& options) {
  std::vector<double> variances;
  for (std::size_t spot = 0; spot < fits.size(); ++spot) {
    if (statistics.differences[spot].tested) variances.push_back(fits[spot].within);
  }
  const Prior prior = options.test == Test::moderated ? fit_prior(variances, design.freedom()) : Prior{};
  const bool welch = options.test == Test::welch && design.is_two_plain_groups();
  for (std::size_t spot = 0; spot < fits.size(); ++spot) {
    Difference& difference = statistics.differences[spot];
    difference.cv = std::sqrt(std::expm1(fits[spot].within * std::numbers::ln2 * std::numbers::ln2));
    if (difference.tested)
      difference.p = welch ? welch_p(design, statistics.abundances[spot]) : model_p(design, fits[spot], prior);
  }
  const std::vector<std::size_t> order = ranking(statistics);
  double q = 1;
  for (std::size_t rank = variances.size(); rank > 0; --rank) {
    Difference& difference = statistics.differences[order[rank - 1]];
    difference.q = q = std::min(q, difference.p * static_cast<double>(variances.size()) / static_cast<double>(rank));
    difference.picked = q <= options.max_q && span_of(difference) >= std::log2(options.min_fold_change);
  }
}

void add_components(Statistics& statistics, const std::vector<std::size_t>& tested, std::size_t samples) {
  const Index count = std::ssize(tested);
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(count, count);
  Eigen::VectorXd values(count);
  for (std::size_t spot = 0; spot < statistics.abundances.size(); ++spot) {
    if (!statistics.differences[spot].tested) continue;
    for (Index i = 0; i < count; ++i) values(i) = statistics.abundances[spot][tested[i]];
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
  std::ranges::stable_sort(order, {}, [&](std::size_t spot) {
    const Difference& difference = statistics.differences[spot];
    return std::pair(!difference.tested, std::isnan(difference.p) ? -span_of(difference) : difference.p);
  });
  return order;
}

Statistics test_differences(const std::vector<Sample>& samples, const Matrix& volumes, const CompareOptions& options,
                            const Exclusions& excluded) {
  const Design design(samples, excluded.samples);
  Statistics statistics{.groups = design.groups, .normalisation = options.normalisation};
  if (options.normalisation == Normalisation::automatic) {
    statistics.normalisation =
        std::ranges::count(samples, "", &Sample::group) > 0 ? Normalisation::standard : Normalisation::median;
  }
  statistics.abundances = normalised(samples, design.tested, volumes, excluded, statistics.normalisation);
  const double untested = design.freedom() > 0 ? 1 : NAN;
  std::vector<Design::Fit> fits;
  fits.reserve(volumes.size());
  for (std::size_t spot = 0; spot < volumes.size(); ++spot) {
    statistics.differences.push_back(
        {.log2_fold_changes = fits.emplace_back(design.fit(statistics.abundances[spot])).changes,
         .p = untested,
         .q = untested,
         .cv = NAN,
         .tested = !is_set(excluded.spots, spot)});
  }
  if (design.freedom() > 0) add_tests(statistics, design, fits, options);
  add_components(statistics, design.tested, samples.size());
  return statistics;
}

}  // namespace biokern::gel
