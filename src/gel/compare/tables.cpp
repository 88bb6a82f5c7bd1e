// A comparison as the columns of its CSV files.
#include "biokern/gel/compare.hpp"

namespace biokern::gel {
namespace {

Point place_of(const Comparison& comparison, std::size_t spot, std::size_t sample) {
  if (comparison.parts[sample].use == Part::Use::blank) return {NAN, NAN};
  return comparison.warps[sample]({comparison.detection.spots[spot].x, comparison.detection.spots[spot].y});
}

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
    const auto place = [&](std::size_t spot) { return place_of(comparison, spot, i); };
    table.add("x " + samples[i].name, rows, [&](std::size_t spot) { return place(spot).x; });
    table.add("y " + samples[i].name, rows, [&](std::size_t spot) { return place(spot).y; });
  }
  return table;
}

Table position_table(const std::vector<Sample>& samples, const Comparison& comparison) {
  struct Row {
    std::size_t spot;
    std::size_t sample;
    Point place;
  };
  std::vector<Row> rows;
  for (std::size_t spot = 0; spot < comparison.volumes.size(); ++spot) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (comparison.parts[i].use != Part::Use::blank) rows.push_back({spot, i, place_of(comparison, spot, i)});
    }
  }
  Table table;
  table.add("id", rows, [](const Row& row) { return row.spot + 1; });
  table.add("file", rows, [&](const Row& row) { return samples[row.sample].name; });
  table.add("x", rows, [](const Row& row) { return row.place.x; });
  table.add("y", rows, [](const Row& row) { return row.place.y; });
  table.add("matched", rows, [&](const Row& row) -> bool { return comparison.parts[row.sample].matched[row.spot]; });
  return table;
}

Table image_table(const std::vector<Sample>& samples, const Comparison& comparison) {
  constexpr std::array kUses{"tested", "copy", "blank"};
  Table table;
  table.add("file", samples, &Sample::name);
  table.add("group", samples, [](const Sample& sample) { return sample.group.empty() ? "standard" : sample.group; });
  table.add("use", comparison.parts, [&](const Part& part) { return kUses.at(static_cast<std::size_t>(part.use)); });
  table.add("correlation", comparison.warps, &Warp::correlation);
  table.add("residual", comparison.parts, &Part::residual);
  table.add("unmatched", comparison.parts, [](const Part& part) { return std::ranges::count(part.matched, false); });
  return table;
}

}  // namespace biokern::gel
