// Placement by simulated annealing, then routing through free processing elements.
#include <algorithm>
#include <set>

#include "cgra/graph.hpp"
#include "core/random.hpp"

namespace biokern::cgra {
namespace {

constexpr Index kNone = -1;

class Placer {
 public:
  Placer(const Graph& graph, const Machine& machine)
      : graph_(graph),
        edges_(edges_of(graph)),
        rows_(machine.array.rows),
        columns_(machine.array.columns),
        neighbours_(graph.nodes.size()),
        where_(graph.nodes.size(), kNone) {
    for (int row = 0; row < rows_; ++row) {
      for (int column = 0; column < columns_; ++column) sites_.push_back({row, column});
    }
    pes_ = std::ssize(sites_);
    for (int row = 0; row < rows_; ++row) sites_.insert(sites_.end(), {{row, -1}, {row, columns_}});
    for (int column = 0; column < columns_; ++column) sites_.insert(sites_.end(), {{-1, column}, {rows_, column}});
    owner_.assign(sites_.size(), kNone);
    for (const Edge& edge : edges_) {
      neighbours_[edge.source].push_back(edge.target);
      neighbours_[edge.target].push_back(edge.source);
    }
    check_capacity();
    seat_nodes();
  }

  [[nodiscard]] bool can_move() const { return !movable_.empty(); }

  /// Lowers the number of edges whose ends share no row or column.
  void anneal(Random& random, Index moves) {
    Index cost =
        std::ranges::count_if(edges_, [&](const Edge& e) { return !linked(where_[e.source], where_[e.target]); });
    for (Index move = 0; move < moves && cost > 0 && can_move(); ++move) {
      const Index node = movable_[random.below(std::ssize(movable_))];
      const Index origin = where_[node];
      const Index goal = origin < pes_ ? random.below(pes_) : pes_ + random.below(std::ssize(sites_) - pes_);
      const Index other = owner_[goal];
      if (other != kNone && graph_.nodes[other].site) continue;
      const Index before = strain(node) + strain(other);
      exchange(origin, goal);
      const Index rise = strain(node) + strain(other) - before;
      const double temperature = 0.4 - 0.32 * static_cast<double>(move) / static_cast<double>(moves);
      if (rise <= 0 || random.uniform() < std::exp(-static_cast<double>(rise) / temperature))
        cost += rise;
      else
        exchange(origin, goal);
    }
  }

  /// Empty if some edge finds no path.
  [[nodiscard]] std::optional<Graph> route() const {
    Graph routed = graph_;
    std::set<std::string> names;
    for (std::size_t i = 0; i < where_.size(); ++i) {
      routed.nodes[i].site = sites_[where_[i]];
      names.insert(routed.nodes[i].name);
    }
    std::vector<Index> owner = owner_;
    for (const Edge& edge : edges_) {
      const auto path = find_path(owner, where_[edge.source], where_[edge.target]);
      if (!path) return {};
      std::string source = graph_.nodes[edge.source].name;
      for (const Index site : *path) {
        std::string name = fmt::format("via{}", site);
        while (!names.insert(name).second) name += '_';
        owner[site] = std::ssize(routed.nodes);
        routed.add(name, Op::pass, {from(source)}).site = sites_[site];
        source = name;
      }
      routed.nodes[edge.target].operands[edge.operand].source = source;
    }
    return routed;
  }

 private:
  void check_capacity() const {
    const Index units = std::ranges::count_if(graph_.nodes, uses_memory, &Node::op);
    if (const Index needed = std::ssize(graph_.nodes) - units; needed > pes_)
      refuse("the graph needs {} processing elements but the array has {}", needed, pes_);
    if (const Index present = std::ssize(sites_) - pes_; units > present)
      refuse("the graph needs {} load/store units but the array has {}", units, present);
  }

  void seat_nodes() {
    const auto seat = [&](Index node, Index site) {
      where_[node] = site;
      owner_[site] = node;
    };
    for (Index i = 0; i < std::ssize(where_); ++i) {
      const Node& node = graph_.nodes[i];
      if (!node.site) {
        movable_.push_back(i);
        continue;
      }
      const Index site = std::ranges::find(sites_, *node.site) - sites_.begin();
      if (site == std::ssize(sites_) || (site >= pes_) != uses_memory(node.op) || owner_[site] != kNone)
        refuse_node(node, "is at {},{}, where no unit of its kind is free; --ignore-placement places it anew",
                    node.site->row, node.site->column);
      seat(i, site);
    }
    for (const Index i : movable_) {
      const auto first = owner_.begin() + (uses_memory(graph_.nodes[i].op) ? pes_ : 0);
      seat(i, std::find(first, owner_.end(), kNone) - owner_.begin());
    }
  }

  [[nodiscard]] bool linked(Index first, Index second) const {
    const Site a = sites_[first];
    const Site b = sites_[second];
    return (a.row == b.row && a.row != -1 && a.row != rows_) ||
           (a.column == b.column && a.column != -1 && a.column != columns_);
  }

  [[nodiscard]] Index strain(Index node) const {
    if (node == kNone) return 0;
    return std::ranges::count_if(neighbours_[node], [&](Index other) { return !linked(where_[node], where_[other]); });
  }

  void exchange(Index first, Index second) {
    std::swap(owner_[first], owner_[second]);
    for (const Index site : {first, second}) {
      if (owner_[site] != kNone) where_[owner_[site]] = site;
    }
  }

  /// The fewest free processing elements that lead from `start` to `goal`, by a search from the goal.
  [[nodiscard]] std::optional<std::vector<Index>> find_path(const std::vector<Index>& owner, Index start,
                                                            Index goal) const {
    std::vector<Index> next(sites_.size(), kNone);
    std::vector<Index> reached{goal};
    for (std::size_t i = 0; i < reached.size(); ++i) {
      const Index site = reached[i];
      if (linked(start, site)) {
        std::vector<Index> path;
        for (Index hop = site; hop != goal; hop = next[hop]) path.push_back(hop);
        return path;
      }
      for (Index pe = 0; pe < pes_; ++pe) {
        if (owner[pe] != kNone || next[pe] != kNone || !linked(pe, site)) continue;
        next[pe] = site;
        reached.push_back(pe);
      }
    }
    return {};
  }

  const Graph& graph_;
  std::vector<Edge> edges_;
  int rows_;
  int columns_;
  std::vector<std::vector<Index>> neighbours_;
  std::vector<Index> where_;
  /// The first `pes_` are processing elements.
  std::vector<Site> sites_;
  Index pes_ = 0;
  std::vector<Index> owner_;
  std::vector<Index> movable_;
};

}  // namespace

Graph place(Context& context, Graph graph, const Machine& machine, const Options& options) {
  check_machine(machine);
  check_size(std::ssize(graph.nodes), options);
  if (options.ignore_placement) {
    for (Node& node : graph.nodes) node.site.reset();
  }
  Placer placer(graph, machine);
  Random random(options.seed);
  constexpr Index kRound = 400'000;
  std::optional<Graph> best;
  Index left = options.place_moves;
  do {
    context.check_cancelled();
    placer.anneal(random, std::min(left, kRound));
    std::optional<Graph> routed = placer.route();
    if (routed && (!best || routed->nodes.size() < best->nodes.size())) best = std::move(routed);
    left -= kRound;
  } while (left > 0 && placer.can_move() && !(best && best->nodes.size() == graph.nodes.size()));
  if (!best)
    refuse(
        "routing ran out of free processing elements to pass tokens between rows and columns; "
        "try a larger array, more --place-moves or another --seed");
  check_placement(*best, machine);
  return std::move(*best);
}

}  // namespace biokern::cgra
