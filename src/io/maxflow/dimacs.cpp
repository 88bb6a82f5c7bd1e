#include <algorithm>
#include <fstream>

#include "biokern/io/maxflow.hpp"
#include "core/text.hpp"
#include "io/files.hpp"

namespace biokern::io {
namespace {

using maxflow::Capacity;
using maxflow::Offset;
using Words = std::vector<std::string_view>;

std::int64_t integer(std::string_view word) {
  const auto value = to_integer(word);
  if (!value) refuse("'{:.30}' is not a whole number; scale real capacities to integers", word);
  return *value;
}

constexpr std::int64_t kEndless = std::int64_t{1} << 62;

void add_to(std::int64_t& total, std::int64_t capacity) { total += std::min(capacity, kEndless - total); }

class Parser {
 public:
  Parser(std::optional<Shape> shape, Index max_nodes, std::uintmax_t file_bytes)
      : shape_(shape), max_nodes_(max_nodes), file_bytes_(file_bytes) {}

  void read_line(const Words& words) {
    if (words[0] == "a" && words.size() == 4) {
      add_arc(integer(words[1]), integer(words[2]), integer(words[3]));
    } else if (words[0].starts_with('c')) {
      if (shape_ || words.size() < 4 || words.size() > 5 || words[1] != "regulargrid") return;
      shape_ = Shape{integer(words[2]), integer(words[3]), words.size() == 5 ? integer(words[4]) : 1};
    } else if (words[0] == "p" && words.size() == 4 && words[1] == "max" && nodes_ == 0) {
      nodes_ = integer(words[2]);
      promised_arcs_ = integer(words[3]);
    } else if (words[0] == "n" && words.size() == 3 && (words[2] == "s" || words[2] == "t") && arcs_ == 0) {
      (words[2] == "s" ? grid_.source : grid_.sink) = integer(words[1]);
    } else {
      refuse("expected one 'p max NODES ARCS', then 'n NODE s' and 'n NODE t', then 'a FROM TO CAPACITY' lines");
    }
  }

  DimacsGrid finish(bool checks_cut) {
    if (arcs_ == 0) start();
    if (arcs_ != promised_arcs_) {
      refuse("has {} arcs but its 'p' line promises {}{}", arcs_, promised_arcs_,
             arcs_ < promised_arcs_ ? "; the data ends early" : "");
    }
    maxflow::Graph<Capacity>& graph = grid_.graph;
    graph.terminal = Image<Capacity>(*shape_);
    // The cuts with every node on one side.
    std::array<std::int64_t, 2> plain_cuts{};
    for (Index i = 0; i < shape_->size(); ++i) {
      // The largest terminal outweighs any edges, so one that is lowered to it is never cut.
      const auto net =
          std::clamp<std::int64_t>(from_source_[i] - to_sink_[i], -maxflow::kMaxTerminal, maxflow::kMaxTerminal);
      graph.terminal[i] = static_cast<Capacity>(net);
      plain_cuts.at(net > 0 ? 0 : 1) += std::abs(net);
      add_to(grid_.direct_flow, std::min(from_source_[i], to_sink_[i]));
    }
    if (grid_.direct_flow == kEndless) refuse("its flow overflows 62 bits; scale all capacities down");
    if (grid_.has_lowered_edges && !checks_cut && std::ranges::min(plain_cuts) >= maxflow::kMaxEdge)
      refuse(
          "its edges above {} could overflow; scale all capacities down, or solve the file itself, which checks that "
          "none is cut",
          maxflow::kMaxEdge);
    bool diagonal = false;
    bool volume = false;
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      if (planes_[0][k].size() + planes_[1][k].size() == 0) continue;
      diagonal = diagonal || k >= 3;
      volume = volume || steps_[k].z != 0;
    }
    graph.neighbours = volume ? (diagonal ? 26 : 6) : (diagonal ? 8 : 4);
    for (const Offset step : maxflow::offsets(graph.neighbours)) {
      const auto k = std::ranges::find(steps_, step) - steps_.begin();
      graph.forward.push_back(std::move(plane(0, k)));
      graph.backward.push_back(std::move(plane(1, k)));
    }
    return std::move(grid_);
  }

 private:
  void start() {
    const auto is_node = [&](std::int64_t node) { return node >= 1 && node <= nodes_; };
    if (!is_node(grid_.source) || !is_node(grid_.sink) || grid_.source == grid_.sink) {
      refuse("a DIMACS file starts with 'p max NODES ARCS', and names two of its nodes with 'n NODE s' and 'n NODE t'");
    }
    if (!shape_) refuse("the grid's shape is unknown; add a line 'c regulargrid X Y Z' before the arcs, or give shape");
    const auto [x, y, z] = *shape_;
    if (std::min({x, y, z}) < 1 || 1.0 * x * y * z != static_cast<double>(nodes_ - 2)) {
      refuse("a {} grid with a source and a sink does not have the {} nodes of the 'p' line", to_string(*shape_),
             nodes_);
    }
    if (nodes_ - 2 > max_nodes_) {
      refuse("its header promises a grid of {} nodes, above the limit of {}; if that is real, raise --max-nodes",
             nodes_ - 2, max_nodes_);
    }
    if (static_cast<std::uintmax_t>(nodes_) > file_bytes_ + (1 << 24))
      refuse("is too short for {} nodes; the data ends early", nodes_);
    from_source_ = Image<std::int64_t>(*shape_);
    to_sink_ = Image<std::int64_t>(*shape_);
  }

  [[nodiscard]] Index index_of(std::int64_t node) const {
    return node - 1 - (node > grid_.source ? 1 : 0) - (node > grid_.sink ? 1 : 0);
  }

  Image<Capacity>& plane(int backward, Index k) {
    if (planes_[backward][k].size() == 0) planes_[backward][k] = Image<Capacity>(*shape_);
    return planes_[backward][k];
  }

  void add_arc(std::int64_t from, std::int64_t to, std::int64_t capacity) {
    if (arcs_++ == 0) start();
    if (std::min(from, to) < 1 || std::max(from, to) > nodes_)
      refuse("an arc from {} to {} leaves the nodes 1 to {}", from, to, nodes_);
    if (capacity < 0) refuse("the capacity is {}; it cannot be negative", capacity);
    if (capacity == 0 || from == to || to == grid_.source || from == grid_.sink) return;
    if (from == grid_.source || to == grid_.sink) {
      std::int64_t& total = from != grid_.source ? to_sink_[index_of(from)]
                            : to != grid_.sink   ? from_source_[index_of(to)]
                                                 : grid_.direct_flow;
      add_to(total, capacity);
      return;
    }
    const Index p = index_of(std::min(from, to));
    const Index q = index_of(std::max(from, to));
    const Index slice = shape_->x * shape_->y;
    const std::array move{q % shape_->x - p % shape_->x, q % slice / shape_->x - p % slice / shape_->x,
                          q / slice - p / slice};
    const auto step = std::ranges::find(steps_, move, [](Offset o) { return std::array<Index, 3>{o.x, o.y, o.z}; });
    if (step == steps_.end()) {
      refuse("nodes {} and {} are not neighbours in the {} grid; only grids with 4, 8, 6 or 26 neighbours are solved",
             from, to, to_string(*shape_));
    }
    Capacity& total = plane(from < to ? 0 : 1, step - steps_.begin())[p];
    grid_.has_lowered_edges |= capacity > maxflow::kMaxEdge - total;
    total += static_cast<Capacity>(std::min<std::int64_t>(capacity, maxflow::kMaxEdge - total));
  }

  std::optional<Shape> shape_;
  Index max_nodes_;
  std::uintmax_t file_bytes_;
  std::int64_t nodes_ = 0;
  std::int64_t promised_arcs_ = 0;
  std::int64_t arcs_ = 0;
  DimacsGrid grid_;
  Image<std::int64_t> from_source_;
  Image<std::int64_t> to_sink_;
  std::vector<Offset> steps_ = maxflow::offsets(26);
  /// Forward and backward, for each step; empty until an arc needs it.
  std::array<std::array<Image<Capacity>, 13>, 2> planes_;
};

void split_words(std::string_view line, Words& words) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  words.clear();
  for (auto at = line.begin(); (at = std::find_if_not(at, line.end(), is_blank)) != line.end();
       at += words.back().size()) {
    words.emplace_back(at, std::find_if(at, line.end(), is_blank));
  }
}

}  // namespace

std::int64_t DimacsGrid::node_number(Index index) const {
  std::int64_t number = index + 1;
  if (number >= std::min(source, sink)) ++number;
  if (number >= std::max(source, sink)) ++number;
  return number;
}

DimacsGrid read_dimacs(const std::filesystem::path& path, std::optional<Shape> shape, Index max_nodes,
                       bool checks_cut) {
  Parser parser(shape, max_nodes, InputFile(path).size());
  std::ifstream file(path);
  Index number = 0;
  try {
    Words words;
    for (std::string line; std::getline(file, line);) {
      if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
      split_words(line, words);
      if (!words.empty()) parser.read_line(words);
    }
    number = 0;
    return parser.finish(checks_cut);
  } catch (const InvalidInput& error) {
    refuse_file(path, "{}{}", number > 0 ? fmt::format("line {}: ", number) : "", error.message());
  }
}

}  // namespace biokern::io
