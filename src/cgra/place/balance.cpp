// At an interval of I cycles each vertex fires at its start, plus a multiple of I. A token on the link from u to v
// waits
//
//     start(v) - start(u) + I * initial tokens
//
// cycles, which must be at least one hop. The queue stays free while that is at most I * depth - 1, and each pass on
// the way adds as much again. A search moves the starts so that the trees which cover all waits are small.
#include "cgra/place/balance.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace biokern::cgra {
namespace {

/// Times count these parts of a cycle.
constexpr Index kTicks = 12;

class Schedule {
 public:
  Schedule(const Netlist& netlist, const Machine& machine, Style style)
      : netlist_(netlist),
        hop_(kTicks * (1 + machine.array.link_cycles)),
        fan_out_(style.fan_out),
        outputs_(netlist.outputs()),
        inputs_(netlist.vertices()),
        timings_(netlist.links()) {
    for (int link = 0; link < netlist.links(); ++link) inputs_[netlist.target(link)].push_back(link);
    describe_links(machine);
    const Index depth = machine.array.queue_depth;
    Index low = std::max(kTicks, (hop_ + kTicks + depth - 1) / depth);
    for (Index high = starts_early(low) ? low : low + (hop_ + kTicks * machine.cache.hit_cycles) * netlist.links();
         low < high;) {
      const Index middle = std::min((low + high) / 2, 2 * low);
      if (starts_early(middle))
        high = middle;
      else
        low = middle + 1;
    }
    const auto interval = static_cast<Index>(static_cast<double>(low) * style.slowdown);
    longest_ = interval * depth - kTicks;
    (void)starts_early(interval);
  }

  void improve(Random& random) {
    std::vector<double> costs(netlist_.vertices());
    double total = 0;
    for (int vertex = 0; vertex < netlist_.vertices(); ++vertex) total += costs[vertex] = cover(vertex, nullptr);
    const int moves = 60 * netlist_.links();
    // In a large graph one move can shift hundreds of vertices.
    constexpr Index kMostWork = 1'000'000;
    std::vector<std::pair<int, double>> changes;
    for (int move = 0; move < moves && total > 1e-6 && work_ < kMostWork; ++move) {
      shift_at_random(random);
      changes.clear();
      for (const auto& [vertex, old_start] : moved_) {
        changes.emplace_back(vertex, 0);
        for (const int link : inputs_[vertex]) changes.emplace_back(netlist_.source(link), 0);
      }
      work_ += std::ssize(changes);
      std::ranges::sort(changes);
      changes.erase(std::unique(changes.begin(), changes.end()), changes.end());
      double rise = 0;
      for (auto& [vertex, cost] : changes) rise += (cost = cover(vertex, nullptr)) - costs[vertex];
      if (rise <= 0.5 * random.uniform() * (moves - move) / moves) {
        for (const auto& [vertex, cost] : changes) costs[vertex] = cost;
        total += rise;
      } else {
        for (; !moved_.empty(); moved_.pop_back()) starts_[moved_.back().first] = moved_.back().second;
      }
    }
  }

  [[nodiscard]] Netlist build() {
    Netlist result = netlist_;
    for (int vertex = 0; vertex < netlist_.vertices(); ++vertex) cover(vertex, &result);
    return result;
  }

 private:
  struct Timing {
    Index tokens = 0;
    /// The source's own time in memory.
    Index delay = 0;
    /// False where tokens never wait, or where they do not go round once for each iteration.
    bool binds = true;
  };
  struct Demand {
    Index wait;
    int link;
    friend auto operator<=>(const Demand&, const Demand&) = default;
  };

  void describe_links(const Machine& machine) {
    const Circuit& circuit = netlist_.circuit();
    for (int link = 0; link < netlist_.links(); ++link) {
      Timing& timing = timings_[link];
      if (uses_memory(netlist_.op(netlist_.source(link)))) timing.delay = kTicks * machine.cache.hit_cycles;
      if (link >= netlist_.edges()) continue;
      const Edge& edge = circuit.edges[link];
      const Node& target = circuit.graph.nodes[edge.target];
      timing.tokens = std::ssize(target.operands[edge.operand].initial);
      timing.binds = !is_after(target.op, edge.operand);
    }
    // A merge can close a ring that has no initial token. A depth-first search cuts those, and orders the vertices.
    std::vector<std::size_t> next(netlist_.vertices());
    std::vector<bool> is_open(netlist_.vertices());
    std::vector<bool> is_done(netlist_.vertices());
    for (int root = 0; root < netlist_.vertices(); ++root) {
      for (std::vector path{root}; !is_done[root];) {
        const int vertex = path.back();
        is_open[vertex] = next[vertex] < inputs_[vertex].size();
        if (!is_open[vertex]) {
          is_done[vertex] = true;
          order_.push_back(vertex);
          path.pop_back();
          continue;
        }
        const int link = inputs_[vertex][next[vertex]++];
        const int source = netlist_.source(link);
        if (!timings_[link].binds || timings_[link].tokens > 0 || is_done[source]) continue;
        if (is_open[source])
          timings_[link].binds = false;
        else
          path.push_back(source);
      }
    }
  }

  [[nodiscard]] Index wait(int link) const {
    const Timing& timing = timings_[link];
    if (!timing.binds) return hop_;
    return starts_[netlist_.target(link)] - starts_[netlist_.source(link)] + interval_ * timing.tokens - timing.delay;
  }

  /// Starts each vertex as soon as it can. False if some ring takes longer than `interval` allows.
  bool starts_early(Index interval) {
    interval_ = interval;
    starts_.assign(netlist_.vertices(), 0);
    // In this order, a round settles every path up to its next initial token.
    for (auto rounds = std::ranges::count_if(timings_, [](const Timing& t) { return t.tokens > 0; }) + 2; rounds > 0;
         --rounds) {
      bool changed = false;
      for (const int vertex : order_) {
        for (const int link : inputs_[vertex]) {
          const Index lack = std::max<Index>(hop_ - wait(link), 0);
          starts_[vertex] += lack;
          changed |= lack > 0;
        }
      }
      if (!changed) return true;
    }
    return false;
  }

  /// Moves one end of a link, and whatever else must move with it so that every token still has its hop.
  void shift_at_random(Random& random) {
    const auto link = static_cast<int>(random.below(netlist_.links()));
    const Index spare = wait(link) - hop_;
    const std::array<Index, 4> steps{kTicks, -hop_, spare, wait(link) - longest_};
    const bool at_source = random.below(2) == 0;
    const Index step = steps.at(random.below(4)) * (at_source ? 1 : -1);
    moved_.clear();
    const auto shift = [&](int vertex, Index by) {
      moved_.emplace_back(vertex, starts_[vertex]);
      starts_[vertex] += by;
    };
    shift(at_source ? netlist_.source(link) : netlist_.target(link), step);
    for (std::size_t i = 0; i < moved_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      for (const int other : (step > 0 ? outputs_ : inputs_)[moved_[i].first]) {
        const Index lack = hop_ - wait(other);
        if (lack > 0) shift(step > 0 ? netlist_.target(other) : netlist_.source(other), step > 0 ? lack : -lack);
      }
    }
  }

  /// The cost of the tree that serves a vertex's consumers, which is added to `result` if there is one.
  ///
  /// The latest consumers get a pass that fires as early as it may, and that pass is then a consumer itself.
  double cover(int vertex, Netlist* result) {
    demands_.clear();
    for (const int link : outputs_[vertex]) demands_.push_back({wait(link), link});
    work_ += 1 + std::ssize(demands_);
    if (demands_.empty()) return 0;
    std::ranges::sort(demands_);
    // This part leads the search across the steps between one count of passes and the next.
    double cost =
        0.5 * static_cast<double>(std::max<Index>(demands_.back().wait - longest_, 0)) / static_cast<double>(longest_);
    const Index reach = uses_memory(netlist_.op(vertex)) ? fan_out_ - 1 : fan_out_;
    while (demands_.back().wait > longest_ || std::ssize(demands_) > reach) {
      const bool is_crowded = demands_.back().wait <= longest_;
      const Index start = std::max(demands_.back().wait - longest_, hop_);
      const Index most = is_crowded ? std::min<Index>(fan_out_, std::ssize(demands_) - reach + 1) : fan_out_;
      served_.clear();
      do {
        // One that is served too late holds up the rest.
        cost += demands_.back().wait < start + hop_ ? 1 : 0;
        served_.push_back(demands_.back().link);
        demands_.pop_back();
      } while (!demands_.empty() && std::ssize(served_) < most && (is_crowded || demands_.back().wait >= start + hop_));
      const Demand pass{start, result ? result->add_pass(served_) : 0};
      demands_.insert(std::ranges::lower_bound(demands_, start, {}, &Demand::wait), pass);
      ++cost;
      ++work_;
    }
    return cost;
  }

  const Netlist& netlist_;
  Index hop_;
  int fan_out_;
  std::vector<std::vector<int>> outputs_, inputs_;
  std::vector<Timing> timings_;
  /// Sources come first, except on links with initial tokens.
  std::vector<int> order_;
  Index interval_ = 0;
  /// The longest wait that one queue holds.
  Index longest_ = 0;
  std::vector<Index> starts_;
  /// The latest shift's vertices, with their starts before it.
  std::vector<std::pair<int, Index>> moved_;
  std::vector<Demand> demands_;
  std::vector<int> served_;
  Index work_ = 0;
};

}  // namespace

Netlist balance(const Netlist& netlist, const Machine& machine, Style style, int seed) {
  Schedule schedule(netlist, machine, style);
  Random random(seed, 2);
  schedule.improve(random);
  return schedule.build();
}

}  // namespace biokern::cgra
