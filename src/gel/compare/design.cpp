#include "gel/compare/design.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "gel/compare/normalise.hpp"

namespace biokern::gel {
namespace {

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

Design::Design(const std::vector<Sample>& samples, const std::vector<bool>& excluded) {
  find_groups(samples, excluded);
  changes_ = levels_of(samples, &Sample::group);
  changes_.erase(changes_.begin());
  const std::vector<Factor> factors = tested.size() > groups.size() ? factors_of(samples) : std::vector<Factor>();
  for (const Factor& factor : factors) {
    if (span({factor})) continue;
    refuse(
        "the columns '{0}' and 'group' are confounded: a difference between the groups cannot be told from one "
        "of {0}. Each group must share a {0} with another; or else remove the column, and list each sample once",
        factor.name);
  }
  if (!span(factors)) {
    refuse(
        "the columns 'subject', 'batch' and 'group' are confounded: together the first two account for any "
        "difference between the groups; remove one of them");
  }
  if (freedom() == 0 && !factors.empty()) {
    refuse(
        "the columns {} and 'group' leave no replicates by which to judge a difference; add images, or remove a column",
        factors.size() == 2 ? "'subject', 'batch'" : "'" + factors[0].name + "'");
  }
  if (freedom() == 0)
    warnings.push_back({"no_replicates", "", "each group has one image, so the ratios come without a test"});
}

void Design::find_groups(const std::vector<Sample>& samples, const std::vector<bool>& excluded) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].group.empty()) continue;
    const auto known = std::ranges::find(groups, samples[i].group) - groups.begin();
    if (known == std::ssize(groups)) groups.push_back(samples[i].group);
    members.resize(groups.size());
    members[known].push_back(i);
  }
  if (groups.size() < 2) refuse("the design has {} group(s) but a comparison needs two or more", groups.size());
  const bool replicated = std::ranges::any_of(members, [](const auto& group) { return group.size() > 1; });
  for (std::size_t group = 0; group < groups.size(); ++group) {
    if (replicated && members[group].size() < 2)
      refuse("the group '{}' has one replicate but a test needs two or more; check its spelling", groups[group]);
    std::erase_if(members[group], [&](std::size_t i) { return is_set(excluded, i); });
    if (members[group].empty()) refuse("each image of the group '{}' is blank, or a copy of another", groups[group]);
    tested.insert(tested.end(), members[group].begin(), members[group].end());
  }
}

std::vector<Design::Column> Design::levels_of(const std::vector<Sample>& samples, std::string Sample::* member) const {
  std::vector<std::string> names;
  std::vector<Column> levels;
  for (std::size_t row = 0; row < tested.size(); ++row) {
    const std::string& name = samples[tested[row]].*member;
    const auto known = std::ranges::find(names, name) - names.begin();
    if (known == std::ssize(names)) {
      names.push_back(name);
      levels.emplace_back(tested.size());
    }
    levels[known][row] = 1;
  }
  return levels;
}

std::vector<Design::Factor> Design::factors_of(const std::vector<Sample>& samples) {
  std::vector<Factor> factors;
  for (const auto& [name, member] : {std::pair{"subject", &Sample::subject}, {"batch", &Sample::batch}}) {
    Factor factor{name, levels_of(samples, member)};
    if (factor.levels.size() == 1) continue;
    for (const std::size_t i : tested) {
      if ((samples[i].*member).empty())
        refuse("{} has no {}, though others have one; fill it in", samples[i].name, name);
    }
    const auto alone = std::ranges::count_if(factor.levels, [](const Column& level) { return dot(level, level) == 1; });
    if (alone == std::ssize(tested)) {
      warnings.push_back({"unpaired", "", say("no two images have the same {}, so that column was not used", name)});
      continue;
    }
    if (alone > 0) {
      warnings.push_back(
          {"unpaired", "",
           say("{} image(s) share their {} with no other, and so add nothing to the test", alone, name)});
    }
    factors.push_back(std::move(factor));
  }
  return factors;
}

bool Design::span(const std::vector<Factor>& factors) {
  basis_.clear();
  triangle_.clear();
  // The coordinates of a column, the last along a new vector; none if it lies within the basis.
  const auto add = [&](Column column) {
    std::vector<double> parts = project(column);
    const double rest = std::sqrt(dot(column, column));
    if (rest < 1e-7) return std::vector<double>();
    for (double& value : column) value /= rest;
    basis_.push_back(column);
    parts.push_back(rest);
    return parts;
  };
  add(Column(tested.size(), 1));
  for (const Factor& factor : factors) std::ranges::for_each(factor.levels, add);
  std::ranges::transform(changes_, std::back_inserter(triangle_), add);
  return std::ranges::none_of(triangle_, [](const auto& parts) { return parts.empty(); });
}

std::vector<double> Design::project(Column& values) const {
  std::vector<double> parts;
  parts.reserve(basis_.size());
  for (const Column& vector : basis_) {
    parts.push_back(dot(vector, values));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= parts.back() * vector[i];
  }
  return parts;
}

Design::Fit Design::fit(const std::vector<double>& row) const {
  Column values(tested.size());
  std::ranges::transform(tested, values.begin(), [&](std::size_t i) { return row[i]; });
  const std::vector<double> parts = project(values);
  // What rounding leaves of identical replicates is no variance.
  const double squares = dot(values, values);
  Fit fit{.changes = std::vector<double>(changes_.size()), .within = squares < 1e-24 ? 0 : squares / freedom()};
  const std::size_t first = basis_.size() - changes_.size();
  for (std::size_t k = changes_.size(); k-- > 0;) {
    double rest = parts[first + k];
    fit.between += rest * rest / static_cast<double>(changes_.size());
    for (std::size_t later = k + 1; later < changes_.size(); ++later)
      rest -= triangle_[later][first + k] * fit.changes[later];
    fit.changes[k] = rest / triangle_[k][first + k];
  }
  return fit;
}

}  // namespace biokern::gel
