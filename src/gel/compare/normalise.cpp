#include "gel/compare/normalise.hpp"

#include "core/fail.hpp"

namespace biokern::gel {
namespace {

std::size_t standard_of(const std::vector<Sample>& samples, const Sample& sample, const Exclusions& excluded) {
  std::vector<std::size_t> standards;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].group.empty() && samples[i].gel == sample.gel && !is_set(excluded.samples, i))
      standards.push_back(i);
  }
  if (sample.gel.empty() || standards.size() != 1) {
    refuse("{} needs exactly one image of the group 'standard' with the same gel; or choose another normalisation",
           sample.name);
  }
  return standards[0];
}

}  // namespace

double median(std::vector<double> values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  return values.size() % 2 == 1 ? *upper : (*std::max_element(values.begin(), upper) + *upper) / 2;
}

Matrix normalised(const std::vector<Sample>& samples, const std::vector<std::size_t>& tested, const Matrix& volumes,
                  const Exclusions& excluded, Normalisation how) {
  Matrix logs(volumes.size(), std::vector<double>(samples.size(), NAN));
  std::vector<double> means(volumes.size());
  for (const std::size_t i : tested) {
    const std::size_t standard = how == Normalisation::standard ? standard_of(samples, samples[i], excluded) : i;
    for (std::size_t spot = 0; spot < volumes.size(); ++spot) {
      logs[spot][i] = std::log2(volumes[spot].at(i) / (standard == i ? 1 : volumes[spot].at(standard)));
      if (!std::isfinite(logs[spot][i]))
        refuse("the volume of spot {} on {} is not a positive number", spot + 1, samples[i].name);
      means[spot] += logs[spot][i] / static_cast<double>(tested.size());
    }
  }
  for (const std::size_t i : tested) {
    std::vector<double> ratios;
    double total = 0;
    for (std::size_t spot = 0; spot < volumes.size(); ++spot) {
      if (is_set(excluded.spots, spot)) continue;
      ratios.push_back(logs[spot][i] - means[spot]);
      total += volumes[spot][i];
    }
    if (ratios.empty()) break;
    const double shift = how == Normalisation::total ? std::log2(total / 100) : median(ratios);
    for (std::vector<double>& row : logs) row[i] -= shift;
  }
  return logs;
}

}  // namespace biokern::gel
