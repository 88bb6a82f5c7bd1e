// Isoelectric point and molecular weight from known spots.
#include <map>

#include "biokern/gel.hpp"
#include "core/fail.hpp"

namespace biokern::gel {
namespace {

/// For each known value, the positions at which it was found.
using Marks = std::map<double, std::vector<double>>;

/// The value at each of the table's `axis` positions: linear between the marks, and beyond them along the end segments.
std::vector<double> interpolate(const Table& table, const std::string& axis, const Marks& marks,
                                std::string_view name) {
  if (marks.size() < 2) refuse("{} is known at only one value; give two or more, or none", name);
  std::vector<std::pair<double, double>> knots;
  for (const auto& [value, positions] : marks) {
    double mean = 0;
    for (const double position : positions) mean += position / static_cast<double>(positions.size());
    knots.emplace_back(mean, value);
  }
  if (knots.front().first > knots.back().first) std::ranges::reverse(knots);
  const auto turn = std::ranges::adjacent_find(knots, [](const auto& a, const auto& b) { return a.first >= b.first; });
  if (turn != knots.end()) {
    refuse("{} turns back between the known spots at {}={:.6g} and {:.6g}; check their values", name, axis, turn->first,
           turn[1].first);
  }
  auto values = std::get<std::vector<double>>(std::ranges::find(table.columns, axis, &Table::Column::name)->values);
  for (double& value : values) {
    const auto next = std::lower_bound(knots.begin() + 1, knots.end() - 1, std::pair(value, 0.0));
    value = std::lerp(next[-1].second, next->second, (value - next[-1].first) / (next->first - next[-1].first));
  }
  return values;
}

}  // namespace

void calibrate(Table& table, const std::vector<KnownSpot>& known) {
  Marks points;
  Marks weights;
  for (const KnownSpot& spot : known) {
    if (spot.weight_kda <= 0 && spot.weight_kda)
      refuse("a known weight is {} kDa but must be above 0", *spot.weight_kda);
    if (spot.pi) points[*spot.pi].push_back(spot.position.x);
    if (spot.weight_kda) weights[std::log(*spot.weight_kda)].push_back(spot.position.y);
  }
  if (!points.empty()) table.add("pi", interpolate(table, "x", points, "pI"));
  if (!weights.empty())
    table.add("weight_kda", interpolate(table, "y", weights, "the weight"),
              [](double value) { return std::exp(value); });
}

}  // namespace biokern::gel
