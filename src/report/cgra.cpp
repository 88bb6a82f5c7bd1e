#include "report/cgra.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace biokern::report {

Picture add_map(Page& page, const cgra::Result& result, const cgra::Machine& machine) {
  Picture map = cgra_map(result, machine);
  page.pictures({{map,
                  "The share of cycles in which each unit fires; the busiest is yellow, and unused units are grey. "
                  "The outer ring holds the load/store units. Arrows are links: blue ones carry values, and orange "
                  "ones only order accesses. Units named via pass tokens on."}});
  return map;
}

void add_sweep(Page& page, const std::vector<std::string>& parameters, const std::vector<SweepPoint>& points) {
  constexpr std::array kColours{kBlue, kVermilion, kGreen, kOrange, kSkyBlue, kInk};
  for (std::size_t axis = 0; axis < parameters.size(); ++axis) {
    // By the values of the other parameters.
    std::map<std::vector<double>, Series> lines;
    std::map<double, std::pair<double, double>> extremes;
    for (const auto& [values, cycles] : points) {
      std::vector<double> others = values;
      others[axis] = 0;
      Series& line = lines[others];
      for (std::size_t k = 0; k < values.size() && line.points.empty(); ++k) {
        if (k != axis) line.name += fmt::format("{}{}={}", line.name.empty() ? "" : ", ", parameters[k], values[k]);
      }
      line.points.push_back({values[axis], cycles});
      auto& [least, most] = extremes.try_emplace(values[axis], cycles, cycles).first->second;
      least = std::fmin(least, cycles);
      most = std::fmax(most, cycles);
    }
    Chart chart{parameters[axis], "cycles", {}};
    if (lines.size() <= kColours.size()) {
      for (auto& [others, line] : lines) chart.series.push_back(std::move(line));
    } else {
      chart.series = {{.name = "the fastest point"}, {.name = "the slowest point"}};
      for (const auto& [value, range] : extremes) {
        chart.series[0].points.push_back({value, range.first});
        chart.series[1].points.push_back({value, range.second});
      }
    }
    for (std::size_t k = 0; k < chart.series.size(); ++k) {
      std::ranges::sort(chart.series[k].points, {}, &Point::x);
      chart.series[k].colour = kColours.at(k);
    }
    page.heading(fmt::format("Cycles against {}", parameters[axis]));
    page.chart(chart);
  }
}

Picture add_simulation(Page& page, const io::Json& summary, const cgra::Result& result, const cgra::Machine& machine) {
  Facts facts;
  for (const auto& [name, value] : summary.items()) {
    if (!value.is_number()) continue;
    std::string label = name;
    std::ranges::replace(label, '_', ' ');
    if (label.starts_with("pes ")) label.replace(0, 3, "PEs");
    if (label.starts_with("dram ")) label.replace(0, 4, "DRAM");
    if (name == "simulated_us") label = "simulated microseconds";
    if (name.ends_with("utilization")) {
      facts.emplace_back(label, fmt::format("{:.1f}%", 100 * value.get<double>()));
      continue;
    }
    facts.emplace_back(label, value.is_number_float() ? fmt::format("{:.5g}", value.get<double>()) : value.dump());
  }
  page.facts(facts);
  Picture map = add_map(page, result, machine);
  page.heading("Cycles of each unit");
  page.table(cgra::to_table(result));
  return map;
}

}  // namespace biokern::report
