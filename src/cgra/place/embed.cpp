// A local search that moves an end of a broken link into line with its neighbours. Links that stay broken gain weight,
// which lifts the search out of dead ends.
#include "cgra/place/embed.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/random.hpp"

namespace biokern::cgra {
namespace {

constexpr int kNone = -1;
constexpr int kLeastWeight = 4;
/// Moves from one change of the weights to the next.
constexpr Index kWeighing = 32;

class Embedder {
 public:
  Embedder(const Netlist& netlist, Size size, int seed)
      : netlist_(netlist),
        size_(size),
        state_(Random(seed, 3).below(Index{1} << 62)),
        ties_(netlist.vertices()),
        prices_(netlist.links(), 1),
        weights_(netlist.links(), kLeastWeight),
        places_(netlist.links(), kNone),
        spots_(netlist.vertices()),
        is_fixed_(netlist.vertices()),
        owners_((size.rows + 2) * (size.columns + 2), kNone) {
    for (int link = 0; link < netlist.links(); ++link) {
      const int source = netlist.source(link);
      const int target = netlist.target(link);
      if (source == target) continue;
      ties_[source].push_back({target, link});
      ties_[target].push_back({source, link});
      if (link >= netlist.edges() || !netlist.circuit().is_recurrent[link]) continue;
      prices_[link] = 3;
      for (int pass = source; pass >= netlist.nodes(); pass = netlist.source(netlist.input_of(pass)))
        prices_[netlist.input_of(pass)] = 3;
    }
    seat_vertices();
    for (int vertex = 0; vertex < netlist.vertices(); ++vertex) review(vertex);
  }

  Embedding search(Context& context, Index moves) {
    Embedding best = snapshot();
    int least = price_;
    Index move = 1;
    for (; move <= moves && !broken_.empty() && !movable_.empty(); ++move) {
      if (move % 65536 == 0) context.check_cancelled();
      if (move % kWeighing == 0) reweigh();
      int vertex = movable_[below(movable_.size())];
      if (below(8) != 0) {
        const int link = broken_[below(broken_.size())];
        vertex = below(2) == 0 ? netlist_.source(link) : netlist_.target(link);
      }
      if (!try_move(vertex, [&](int other) { return strain(vertex) + strain(other); }) || price_ >= least) continue;
      least = price_;
      best = snapshot();
    }
    best.moves = move;
    if (!broken_.empty()) return best;
    // Short links make a clearer picture.
    for (std::size_t step = 0; step < 100 * movable_.size(); ++step) {
      const int vertex = movable_[below(movable_.size())];
      try_move(vertex, [&](int other) { return length(vertex) + length(other); });
    }
    return snapshot();
  }

 private:
  struct Tie {
    int vertex, link;
  };
  /// Two vertices are in line if either `row` or `column` is equal. For a load/store unit, one of them equals no other.
  struct Spot {
    Site site;
    int row, column;
  };

  /// The search spends much of its time here, so this is a plain congruential generator.
  int below(std::size_t count) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<int>((state_ >> 32) * count >> 32);
  }

  [[nodiscard]] bool has_row(Site site) const { return site.row >= 0 && site.row < size_.rows; }
  [[nodiscard]] bool has_column(Site site) const { return site.column >= 0 && site.column < size_.columns; }
  [[nodiscard]] bool is_port(int vertex) const { return uses_memory(netlist_.op(vertex)); }
  [[nodiscard]] int& owner(Site site) { return owners_[(site.row + 1) * (size_.columns + 2) + site.column + 1]; }

  void seat(int vertex, Site site) {
    owner(site) = vertex;
    if (vertex != kNone)
      spots_[vertex] = {site, has_row(site) ? site.row : -1 - vertex, has_column(site) ? site.column : -1 - vertex};
  }

  void seat_vertices() {
    for (int vertex = 0; vertex < netlist_.vertices(); ++vertex) {
      const Node* node = vertex < netlist_.nodes() ? &netlist_.circuit().graph.nodes[vertex] : nullptr;
      if (!node || !node->site) {
        movable_.push_back(vertex);
        continue;
      }
      const Site site = *node->site;
      const bool is_at_an_end = (has_row(site) && (site.column == -1 || site.column == size_.columns)) ||
                                (has_column(site) && (site.row == -1 || site.row == size_.rows));
      if (!(is_port(vertex) ? is_at_an_end : has_row(site) && has_column(site)) || owner(site) != kNone)
        refuse_node(*node, "is at {},{}, where no unit of its kind is free; --ignore-placement places it anew",
                    site.row, site.column);
      seat(vertex, site);
      is_fixed_[vertex] = true;
    }
    for (const int vertex : movable_) {
      Site site;
      do {
        site = {below(size_.rows), below(size_.columns)};
        if (is_port(vertex)) site = end_of_line(site, below(2) == 0);
      } while (owner(site) != kNone);
      seat(vertex, site);
    }
  }

  Site end_of_line(Site site, bool of_row) {
    const bool is_far = below(2) == 0;
    return of_row ? Site{site.row, is_far ? size_.columns : -1} : Site{is_far ? size_.rows : -1, site.column};
  }

  /// In line with one neighbour, or two.
  Site propose(int vertex) {
    Site goal{below(size_.rows), below(size_.columns)};
    bool by_row = below(2) == 0;
    const std::vector<Tie>& ties = ties_[vertex];
    if (!ties.empty() && below(16) != 0) {
      const Site first = spots_[ties[below(ties.size())].vertex].site;
      const Site second = below(2) == 0 ? goal : spots_[ties[below(ties.size())].vertex].site;
      by_row = has_row(first) && (by_row || !has_column(first));
      const Site rows = by_row ? first : second;
      const Site columns = by_row ? second : first;
      if (has_row(rows)) goal.row = rows.row;
      if (has_column(columns)) goal.column = columns.column;
    }
    return is_port(vertex) ? end_of_line(goal, by_row) : goal;
  }

  /// Exchanges a vertex with whatever is at another site, unless that raises `cost(other)`.
  template <class Cost>
  bool try_move(int vertex, const Cost& cost) {
    if (is_fixed_[vertex]) return false;
    const Site origin = spots_[vertex].site;
    const Site goal = propose(vertex);
    const int other = owner(goal);
    if (other == vertex || (other != kNone && is_fixed_[other])) return false;
    const int before = cost(other);
    seat(vertex, goal);
    seat(other, origin);
    if (cost(other) > before) {
      seat(vertex, origin);
      seat(other, goal);
      return false;
    }
    review(vertex);
    if (other != kNone) review(other);
    return true;
  }

  [[nodiscard]] bool in_line(int a, int b) const {
    return static_cast<int>(spots_[a].row == spots_[b].row) + static_cast<int>(spots_[a].column == spots_[b].column) >
           0;
  }

  [[nodiscard]] int strain(int vertex) const {
    int sum = 0;
    if (vertex == kNone) return sum;
    for (const Tie& tie : ties_[vertex]) sum += static_cast<int>(!in_line(vertex, tie.vertex)) * weights_[tie.link];
    return sum;
  }

  /// A broken link is longer than all others together.
  [[nodiscard]] int length(int vertex) const {
    if (vertex == kNone) return 0;
    if (strain(vertex) > 0) return 1 << 28;
    int sum = 0;
    for (const Tie& tie : ties_[vertex]) {
      const Site a = spots_[vertex].site;
      const Site b = spots_[tie.vertex].site;
      sum += std::abs(a.row - b.row) + std::abs(a.column - b.column);
    }
    return sum;
  }

  /// Brings the list of broken links up to date.
  void review(int vertex) {
    for (const auto [other, link] : ties_[vertex]) {
      const bool is_whole = in_line(vertex, other);
      if (is_whole == (places_[link] == kNone)) continue;
      price_ += is_whole ? -prices_[link] : prices_[link];
      if (is_whole) {
        places_[broken_.back()] = places_[link];
        broken_[std::exchange(places_[link], kNone)] = broken_.back();
        broken_.pop_back();
      } else {
        places_[link] = static_cast<int>(broken_.size());
        broken_.push_back(link);
      }
    }
  }

  /// One broken link gains weight, and a few links forget theirs, the heavier the sooner.
  void reweigh() {
    ++weights_[broken_[below(broken_.size())]];
    for (int i = 0; i < 4; ++i) {
      int& weight = weights_[below(weights_.size())];
      if (below(4) < weight - kLeastWeight) --weight;
    }
  }

  [[nodiscard]] Embedding snapshot() const {
    Embedding embedding{size_, {}, broken_};
    embedding.sites.reserve(spots_.size());
    for (const Spot& spot : spots_) embedding.sites.push_back(spot.site);
    return embedding;
  }

  const Netlist& netlist_;
  Size size_;
  std::uint64_t state_;
  std::vector<std::vector<Tie>> ties_;
  /// For each link: what it costs to leave it broken, its weight in the search, and its place in `broken_`.
  std::vector<int> prices_, weights_, places_;
  std::vector<int> broken_;
  int price_ = 0;
  std::vector<Spot> spots_;
  std::vector<bool> is_fixed_;
  std::vector<int> movable_, owners_;
};

}  // namespace

Embedding embed(Context& context, const Netlist& netlist, Size size, const Options& options) {
  // The last free PEs are the hardest to do without.
  const Index effort = 10 * netlist.pes() > 9 * size.pes() ? 300 : 120;
  const Index moves = std::min(options.place_moves, effort * netlist.vertices() * netlist.vertices());
  return Embedder(netlist, size, options.seed).search(context, moves);
}

}  // namespace biokern::cgra
