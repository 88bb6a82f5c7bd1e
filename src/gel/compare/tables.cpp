// A comparison as the columns of its CSV files.
#include "biokern/gel/compare.hpp"

namespace biokern::gel {
namespace {

/// id, x and y of the spots `rows`.
Table places(const Comparison& comparison, const std::vector<std::size_t>& rows) {
  Table table;
  table.add("id", rows, [](std::size_t spot) { return spot + 1; });
  table.add("x", rows, [&](std::size_t spot) { return comparison.detection.spots[spot].x; });
  table.add("y", rows, [&](std::size_t spot) { return comparison.detection.spots[spot].y; });
  return table;
}

Table differences(const Comparison& comparison, const std::vector<std::size_t>& rows) {
  const Statistics& statistics = comparison.statistics;
  Table table = places(comparison, rows);
  const auto add_change = [&](std::string name, std::size_t later_group) {
    table.add(std::move(name), rows,
              [&](std::size_t spot) { return statistics.differences[spot].log2_fold_changes[later_group]; });
  };
  add_change("log2_fold_change", 0);
  table.add("p", rows, [&](std::size_t spot) { return statistics.differences[spot].p; });
  table.add("q", rows, [&](std::size_t spot) { return statistics.differences[spot].q; });
  table.add("cv", rows, [&](std::size_t spot) { return statistics.differences[spot].cv; });
  table.add("saturated", rows, [&](std::size_t spot) { return comparison.detection.spots[spot].saturated; });
  table.add("overlapping", rows, [&](std::size_t spot) { return comparison.detection.spots[spot].overlapping; });
  for (std::size_t group = 2; group < statistics.groups.size(); ++group)
    add_change("log2_fold_change " + statistics.groups[group], group - 1);
  return table;
}

std::vector<std::size_t> all_spots(const Comparison& comparison) {
  std::vector<std::size_t> rows = ranking(comparison.statistics);
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

Table volume_table(const std::vector<Sample>& samples, const Comparison& comparison) {
  Table table = places(comparison, all_spots(comparison));
  for (std::size_t i = 0; i < samples.size(); ++i)
    table.add(samples[i].name, comparison.volumes, [&](const auto& row) { return row[i]; });
  return table;
}

Table differential_table(const Comparison& comparison) { return differences(comparison, all_spots(comparison)); }

Table picking_table(const std::vector<Sample>& samples, const Comparison& comparison) {
  std::vector<std::size_t> rows = ranking(comparison.statistics);
  std::erase_if(rows, [&](std::size_t spot) { return !comparison.statistics.differences[spot].picked; });
  Table table = differences(comparison, rows);
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const auto place = [&](std::size_t spot) {
      return comparison.warps[i]({comparison.detection.spots[spot].x, comparison.detection.spots[spot].y});
    };
    table.add("x " + samples[i].name, rows, [&](std::size_t spot) { return place(spot).x; });
    table.add("y " + samples[i].name, rows, [&](std::size_t spot) { return place(spot).y; });
  }
  return table;
}

}  // namespace biokern::gel
