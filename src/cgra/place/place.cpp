// Placing and routing. Designs are made and ranked without regard to the array, and the fastest that has room wins. A
// tight array also tries each smaller array within it, so that a larger one is not slower.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "cgra/place/balance.hpp"
#include "cgra/place/designs.hpp"
#include "cgra/place/embed.hpp"
#include "core/parallel.hpp"

namespace biokern::cgra {
namespace {

struct Layout {
  Design design;
  Embedding embedding;
};

bool is_placed(const Graph& graph, const Machine& machine) {
  try {
    check_placement(graph, machine);
    return true;
  } catch (const InvalidInput&) {
    return false;
  }
}

/// Zeros, for as many words as the loops reach.
MemoryImage blank_memory(const Graph& graph, const Options& options) {
  Index words = 1;
  for (const Node& node : graph.nodes) {
    if (uses_memory(node.op)) words = std::max(words, reach_of(node).end + node.size);
  }
  return MemoryImage(std::min(words, options.max_words));
}

/// A square with room to spare.
Size ample_size(const Netlist& netlist) {
  const auto side =
      static_cast<int>(std::ceil(std::max({8.0, std::sqrt(1.1 * netlist.pes()), 0.32 * netlist.circuit().ports})));
  return {side, side};
}

/// The broken links of one source share a pass.
Netlist with_detours(Netlist netlist, const std::vector<int>& broken) {
  std::map<int, std::vector<int>> by_source;
  for (const int link : broken) by_source[netlist.source(link)].push_back(link);
  for (const auto& [source, links] : by_source) netlist.add_pass(links);
  return netlist;
}

void transpose(Embedding& embedding) {
  std::swap(embedding.size.rows, embedding.size.columns);
  for (Site& site : embedding.sites) std::swap(site.row, site.column);
}

class Placer {
 public:
  Placer(Context& context, const Graph& graph, const Machine& machine, const Options& options,
         const MemoryImage& memory)
      : context_(context),
        machine_(machine),
        options_(options),
        circuit_(graph),
        size_{machine.array.rows, machine.array.columns},
        has_sites_(std::ranges::any_of(graph.nodes, [](const Node& node) { return node.site.has_value(); })),
        designer_(context, circuit_, machine, options, memory) {}

  Graph place() {
    check_capacity();
    std::vector<Design> designs = designer_.drafts();
    std::vector<Layout> layouts = route_all(designs);
    if (!layouts.empty()) {
      const auto best = std::ranges::min_element(layouts, {}, [](const Layout& l) { return l.design.cost(); });
      std::ranges::move(route_all(designer_.refine(best->design)), std::back_inserter(layouts));
    }
    for (const Layout& layout : layouts) {
      const Size size = layout.embedding.size;
      if (size.rows <= size_.rows && size.columns <= size_.columns) offer(layout);
    }
    squeeze(designs, layouts);
    if (best_) return to_graph(best_->design.netlist, best_->embedding);
    const Netlist bare(circuit_);
    refuse(
        "routing ran out of processing elements: the graph takes {} of the array's {}, and the other {} were too few "
        "to pass its tokens between rows and columns; try a larger array{}",
        bare.pes(), size_.pes(), size_.pes() - bare.pes(),
        has_sites_ ? say(" or --ignore-placement") : say(" or another --seed"));
  }

 private:
  void check_capacity() const {
    if (const int pes = Netlist(circuit_).pes(); pes > size_.pes())
      refuse("the graph needs {} processing elements but the array has {}", pes, size_.pes());
    if (circuit_.ports > size_.ports())
      refuse("the graph needs {} load/store units but the array has {}", circuit_.ports, size_.ports());
    for (const Edge& edge : circuit_.edges) {
      const Node& node = circuit_.graph.nodes[edge.target];
      if (const Index tokens = std::ssize(node.operands[edge.operand].initial); tokens > machine_.array.queue_depth)
        refuse_node(node, "has {} initial tokens but array.queue_depth is {}", tokens, machine_.array.queue_depth);
    }
  }

  [[nodiscard]] static auto rank(const Design& design) { return std::pair{design.cycles, design.netlist.passes()}; }
  [[nodiscard]] bool wins(const Design& design) const { return !best_ || rank(design) < rank(best_->design); }
  void offer(const Layout& layout) {
    if (wins(layout.design)) best_ = layout;
  }

  /// With a detour for each broken link. That can upset the balance, so it may be followed by further passes.
  Design repair(const Netlist& netlist, const Embedding& embedding, bool rebalances) {
    std::vector<Netlist> repairs{with_detours(netlist, embedding.broken)};
    if (rebalances) repairs.push_back(balance(repairs.front(), machine_, {1, 14}, options_.seed));
    return std::ranges::min(designer_.measure(repairs), {}, &Design::cost);
  }

  /// Adds passes to each design until all its links are in line on an ample array. The last design is the fastest.
  std::vector<Layout> route_all(std::vector<Design> designs) {
    std::vector<Layout> layouts;
    for (int round = 0; round < kRounds && !designs.empty(); ++round) {
      if (has_sites_) std::erase_if(designs, [&](const Design& d) { return !size_.holds(d.netlist); });
      std::vector<Embedding> embeddings(designs.size());
      parallel_tasks(context_, std::ssize(designs), [&](Index i, int) {
        const Netlist& netlist = designs[i].netlist;
        embeddings[i] = embed(context_, netlist, has_sites_ ? size_ : ample_size(netlist), options_);
      });
      std::vector<Design> next;
      for (std::size_t i = 0; i < designs.size(); ++i) {
        if (embeddings[i].broken.empty())
          layouts.push_back({designs[i], embeddings[i]});
        else
          next.push_back(repair(designs[i].netlist, embeddings[i], i + 1 == designs.size()));
      }
      designs = std::move(next);
    }
    return layouts;
  }

  /// The array, and the smaller ones within it that hold the graph, from the largest. Rows are the shorter side.
  [[nodiscard]] std::vector<Size> corners() const {
    if (has_sites_) return {size_};
    const Netlist bare(circuit_);
    int shorter = std::min(size_.rows, size_.columns);
    int longer = std::max(size_.rows, size_.columns);
    // Where a design has found room, a larger array adds nothing.
    if (const int ample = ample_size(bare).rows; best_ && shorter >= ample) shorter = longer = ample;
    std::vector<Size> sizes;
    for (int rows = 1; rows <= shorter; ++rows) {
      for (int columns = rows; columns <= longer; ++columns) {
        if (Size{rows, columns}.holds(bare)) sizes.push_back({rows, columns});
      }
    }
    std::ranges::stable_sort(sizes, std::greater{}, &Size::pes);
    return sizes;
  }

  /// Routes for the room that there really is, while a design could still win.
  void squeeze(std::vector<Design> designs, const std::vector<Layout>& layouts) {
    const Netlist bare(circuit_);
    std::vector<Netlist> spare{bare};
    for (const int fan_out : {5, 9}) spare.push_back(balance(bare, machine_, {1000, fan_out}, options_.seed));
    std::ranges::move(designer_.measure(spare), std::back_inserter(designs));
    for (const Layout& layout : layouts) designs.push_back(layout.design);
    std::set<Netlist> seen;
    std::erase_if(designs, [&](const Design& design) { return !seen.insert(design.netlist).second; });
    std::ranges::stable_sort(designs, {}, rank);

    double work = (best_ ? 4 : 10) * static_cast<double>(options_.place_moves);
    for (const Size corner : corners()) {
      for (Design design : designs) {
        for (int round = 0; round < kRounds && wins(design) && corner.holds(design.netlist); ++round) {
          Embedding embedding = embed(context_, design.netlist, corner, options_);
          work -= static_cast<double>(embedding.moves);
          if (!embedding.broken.empty()) {
            design = repair(design.netlist, embedding, false);
            continue;
          }
          if (!has_sites_ && size_.rows > size_.columns) transpose(embedding);
          offer({design, embedding});
        }
      }
      if (work <= 0) return;
    }
  }

  /// Load/store units on the far sides move out to the array's rim.
  [[nodiscard]] Graph to_graph(const Netlist& netlist, const Embedding& embedding) const {
    Graph graph = netlist.to_graph();
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
      const auto [row, column] = embedding.sites[i];
      graph.nodes[i].site = Site{row == embedding.size.rows ? size_.rows : row,
                                 column == embedding.size.columns ? size_.columns : column};
    }
    return graph;
  }

  static constexpr int kRounds = 16;

  Context& context_;
  const Machine& machine_;
  const Options& options_;
  Circuit circuit_;
  Size size_;
  /// Fixed sites tie the graph to the real array.
  bool has_sites_;
  Designer designer_;
  std::optional<Layout> best_;
};

}  // namespace

Graph place(Context& context, Graph graph, const Machine& machine, const Options& options, const MemoryImage& memory) {
  check_machine(machine);
  check_size(std::ssize(graph.nodes), options);
  (void)edges_of(graph);
  if (options.ignore_placement) {
    graph = without_routes(std::move(graph));
    for (Node& node : graph.nodes) node.site.reset();
  }
  if (is_placed(graph, machine)) return graph;
  const MemoryImage blank = memory.empty() ? blank_memory(graph, options) : MemoryImage{};
  Graph placed = Placer(context, graph, machine, options, memory.empty() ? blank : memory).place();
  check_placement(placed, machine);
  return placed;
}

}  // namespace biokern::cgra
