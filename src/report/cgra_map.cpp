// The picture of a placed array. Links run in the gaps between the units, on tracks of their own where there is room.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/cgra.hpp"

namespace biokern::report {
namespace {

/// A source's links along one row or column share a track.
struct Bus {
  bool is_in_row = false;
  int line = 0;
  /// Places along the line.
  int source = 0;
  /// With whether the link only orders accesses.
  std::map<int, bool> targets;

  [[nodiscard]] int first() const { return std::min(source, targets.begin()->first); }
  [[nodiscard]] int last() const { return std::max(source, targets.rbegin()->first); }
};

std::vector<Bus> buses_of(const cgra::Graph& graph, int rows) {
  std::map<std::pair<Index, bool>, Bus> buses;
  for (const cgra::Link& link : cgra::links_of(graph)) {
    const cgra::Site from = *graph.nodes[link.source].site;
    const cgra::Site to = *graph.nodes[link.target].site;
    if (from == to) continue;
    const bool is_in_row = from.row == to.row && from.row >= 0 && from.row < rows;
    Bus& bus = buses[{link.source, is_in_row}];
    bus.is_in_row = is_in_row;
    bus.line = is_in_row ? from.row : from.column;
    bus.source = is_in_row ? from.column : from.row;
    bus.targets.try_emplace(is_in_row ? to.column : to.row, true).first->second &= link.only_orders;
  }
  std::vector<Bus> list;
  list.reserve(buses.size());
  for (auto& [key, bus] : buses) list.push_back(std::move(bus));
  std::ranges::stable_sort(list, {}, [](const Bus& bus) { return bus.last() - bus.first(); });
  return list;
}

class ArrayMap {
 public:
  explicit ArrayMap(const cgra::Machine::Array& array)
      : rows_(array.rows),
        columns_(array.columns),
        pitch_(std::min(124, 4096 / (std::max(rows_, columns_) + 2))),
        gap_(0.3 * pitch_),
        width_(pitch_ - gap_),
        height_(0.6 * width_),
        picture(
            Shape{std::lround(corner({0, columns_}).x + width_ + 4), std::lround(corner({rows_, 0}).y + height_ + 4)},
            kWhite) {
    for (int row = -1; row <= rows_; ++row) {
      for (int column = -1; column <= columns_; ++column) {
        const int inner =
            static_cast<int>(row >= 0 && row < rows_) + static_cast<int>(column >= 0 && column < columns_);
        if (inner > 0) paint({row, column}, blend(kWhite, kInk, inner == 2 ? 0.06 : 0.14));
      }
    }
  }

  void draw_unit(const cgra::Node& node, double share, double level) {
    paint(*node.site, sequential_colour(level));
    const auto [x, y] = corner(*node.site);
    const Rgb ink = level > 0.6 ? kInk : kWhite;
    draw_text(picture, {x + width_ / 2, y + 0.1 * width_}, node.name.substr(0, 10), ink, 0.18 * width_, 0.5);
    draw_text(picture, {x + width_ / 2, y + 0.33 * width_}, fmt::format("{:.1f}%", 100 * share), ink, 0.18 * width_,
              0.5);
  }

  void draw_buses(const std::vector<Bus>& buses) {
    // For each line and track, the buses on it.
    std::map<std::pair<bool, int>, std::vector<std::vector<const Bus*>>> lines;
    for (const Bus& bus : buses) {
      auto& tracks = lines[{bus.is_in_row, bus.line}];
      const auto crosses = [&](const Bus* other) {
        return other->first() <= bus.last() && bus.first() <= other->last();
      };
      const auto free =
          std::ranges::find_if(tracks, [&](const auto& track) { return std::ranges::none_of(track, crosses); });
      (free == tracks.end() ? tracks.emplace_back() : *free).push_back(&bus);
    }
    for (const auto& [line, tracks] : lines) {
      for (std::size_t k = 0; k < tracks.size(); ++k) {
        for (const Bus* bus : tracks[k])
          draw_bus(*bus, (static_cast<double>(k) + 0.5) / static_cast<double>(tracks.size()));
      }
    }
  }

 private:
  [[nodiscard]] Point corner(cgra::Site site) const {
    return {4 + (site.column + 1) * (width_ + gap_), 4 + (site.row + 1) * (height_ + gap_)};
  }

  void paint(cgra::Site site, Rgb colour) {
    const auto [left, top] = corner(site);
    for (Index y = std::lround(top); y < std::lround(top + height_); ++y)
      std::fill(&picture(std::lround(left), y), &picture(std::lround(left + width_), y), colour);
  }

  /// Below its row, or right of its column. `track` runs from 0 to 1 across the gap.
  void draw_bus(const Bus& bus, double track) {
    const double side = bus.is_in_row ? width_ : height_;
    const auto at = [&](int place, double along, double out) {
      const auto [x, y] = corner(bus.is_in_row ? cgra::Site{bus.line, place} : cgra::Site{place, bus.line});
      const double shift = std::round((0.15 + 0.7 * track) * side) + along;
      return bus.is_in_row ? Point{x + shift, y + height_ + out} : Point{x + width_ + out, y + shift};
    };
    const double away = std::round(gap_ * (0.2 + 0.72 * track));
    const double head = 0.09 * gap_;
    const double thickness = std::max(1.0, 0.04 * gap_);
    for (const bool orders : {true, false}) {
      const Rgb colour = orders ? kVermilion : kBlue;
      for (const auto& [place, only_orders] : bus.targets) {
        if (only_orders != orders) continue;
        const std::array path{at(bus.source, 0, 0), at(bus.source, 0, away), at(place, 0, away), at(place, 0, 0)};
        for (std::size_t k = 1; k < path.size(); ++k) draw_line(picture, path.at(k - 1), path.at(k), colour, thickness);
        for (const double wing : {-head, head})
          draw_line(picture, path.back(), at(place, wing, 2 * head), colour, 1.3 * thickness);
      }
    }
  }

  int rows_, columns_;
  double pitch_, gap_, width_, height_;

 public:
  Picture picture;
};

}  // namespace

Picture cgra_map(const cgra::Result& result, const cgra::Machine& machine) {
  ArrayMap map(machine.array);
  Index busiest = 1;
  for (const auto& cycles : result.activity) busiest = std::max(busiest, cycles[0]);
  for (std::size_t i = 0; i < result.activity.size(); ++i) {
    const auto firing = static_cast<double>(result.activity[i][0]);
    map.draw_unit(result.graph.nodes[i], firing / static_cast<double>(result.cycles),
                  firing / static_cast<double>(busiest));
  }
  map.draw_buses(buses_of(result.graph, machine.array.rows));
  return std::move(map.picture);
}

}  // namespace biokern::report
