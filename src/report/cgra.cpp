#include "report/cgra.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace biokern::report {
namespace {

void fill(Picture& picture, Index left, Index top, Index width, Index height, Rgb colour) {
  for (Index y = top; y < top + height; ++y) {
    for (Index x = left; x < left + width; ++x) picture(x, y) = colour;
  }
}

}  // namespace

Picture cgra_map(const cgra::Result& result, const cgra::Machine& machine) {
  const int rows = machine.array.rows;
  const int columns = machine.array.columns;
  const Index width = std::min(92, 4096 / (std::max(rows, columns) + 2));
  const Index height = width * 2 / 3;
  // A wider gap sets the ring of load/store units apart.
  const auto offset = [](int index, int count, Index pitch) {
    return 4 + (index + 1) * pitch + (index < 0 ? 0 : index < count ? 10 : 20);
  };
  Picture picture(Shape{offset(columns, columns, width) + width, offset(rows, rows, height) + height});
  fill(picture, 0, 0, picture.shape().x, picture.shape().y, kWhite);
  const auto paint = [&](int row, int column, Rgb colour) {
    fill(picture, offset(column, columns, width), offset(row, rows, height), width - 4, height - 4, colour);
  };
  for (int row = -1; row <= rows; ++row) {
    for (int column = -1; column <= columns; ++column) {
      if ((row >= 0 && row < rows) || (column >= 0 && column < columns)) paint(row, column, blend(kWhite, kInk, 0.08));
    }
  }
  Index busiest = 1;
  for (const auto& cycles : result.activity) busiest = std::max(busiest, cycles[0]);
  for (std::size_t i = 0; i < result.activity.size(); ++i) {
    const cgra::Node& node = result.graph.nodes[i];
    const auto firing = static_cast<double>(result.activity[i][0]);
    const double level = firing / static_cast<double>(busiest);
    paint(node.site->row, node.site->column, sequential_colour(level));
    const auto side = static_cast<double>(width);
    const double x = static_cast<double>(offset(node.site->column, columns, width)) + side / 2 - 2;
    const auto y = static_cast<double>(offset(node.site->row, rows, height));
    const Rgb ink = level > 0.6 ? kInk : kWhite;
    draw_text(picture, {x, y + 0.1 * side}, node.name.substr(0, 10), ink, 0.17 * side, 0.5);
    draw_text(picture, {x, y + 0.34 * side}, fmt::format("{:.1f}%", 100 * firing / static_cast<double>(result.cycles)),
              ink, 0.17 * side, 0.5);
  }
  return picture;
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
  Picture map = cgra_map(result, machine);
  page.pictures({{map,
                  "The share of cycles in which each unit fires; the busiest is yellow, and unused units are grey. "
                  "The outer ring holds the load/store units."}});
  page.heading("Cycles of each unit");
  page.table(cgra::to_table(result));
  return map;
}

}  // namespace biokern::report
