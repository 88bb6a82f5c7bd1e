#include "cgra/place/designs.hpp"

#include <algorithm>
#include <set>

#include "cgra/engine.hpp"
#include "cgra/place/balance.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"

namespace biokern::cgra {
namespace {

/// With a chain of passes after every load, and before every store.
Netlist with_buffers(Netlist netlist, int after_loads, int before_stores) {
  const std::vector<std::vector<int>> outputs = netlist.outputs();
  for (int node = 0; node < netlist.nodes(); ++node) {
    std::vector<int> links = outputs[node];
    for (int i = 0; i < after_loads && netlist.op(node) == Op::load && !links.empty(); ++i)
      links = {netlist.add_pass(links)};
  }
  for (int link = 0; link < netlist.edges(); ++link) {
    const Op op = netlist.op(netlist.target(link));
    for (int i = 0; i < before_stores && writes(op) && !is_after(op, netlist.circuit().edges[link].operand); ++i)
      netlist.add_pass({link});
  }
  return netlist;
}

/// Those that cost less than all with fewer passes, thinned to `most`. The first and the last always stay.
std::vector<Design> frontier(std::vector<Design> designs, Index most) {
  std::ranges::stable_sort(designs, {}, [](const Design& d) { return std::pair{d.netlist.passes(), d.cycles}; });
  std::vector<Design> kept;
  for (Design& design : designs) {
    if (kept.empty() || design.cost() < kept.back().cost()) kept.push_back(std::move(design));
  }
  while (std::ssize(kept) > most) {
    const auto gain = [&](Index i) { return kept[i - 1].cycles / kept[i].cycles; };
    Index least = 1;
    for (Index i = 2; i + 1 < std::ssize(kept); ++i) least = gain(i) < gain(least) ? i : least;
    kept.erase(kept.begin() + least);
  }
  return kept;
}

/// Adds a pass to one link or after one vertex, removes one, or both.
Netlist mutate(Netlist netlist, Random& random) {
  const Index kind = random.below(4);
  if (kind < 2 && netlist.passes() > 0) {
    netlist.remove_pass(netlist.nodes() + static_cast<int>(random.below(netlist.passes())));
    if (kind == 0) return netlist;
  }
  const auto link = static_cast<int>(random.below(netlist.links()));
  netlist.add_pass(random.below(2) == 0 ? std::vector{link} : netlist.outputs()[netlist.source(link)]);
  return netlist;
}

}  // namespace

Designer::Designer(Context& context, const Circuit& circuit, const Machine& machine, const Options& options,
                   const MemoryImage& memory)
    : context_(context),
      circuit_(circuit),
      machine_(machine),
      options_(options),
      memory_(memory),
      trial_cycles_(std::clamp<Index>(options.place_moves / 400, 256, 1 << 20)),
      most_pes_(static_cast<int>(
          std::min<Index>(std::max(58, 2 * Netlist(circuit).pes()), options.max_nodes - circuit.ports))),
      copies_(context.threads()) {}

std::vector<Design> Designer::measure(const std::vector<Netlist>& netlists) {
  std::vector<Design> designs;
  designs.reserve(netlists.size());
  for (const Netlist& netlist : netlists) designs.push_back({netlist});
  const auto run = [&](Index i, int worker) {
    MemoryImage& copy = copies_[worker];
    if (copy.empty()) copy = memory_;
    designs[i].cycles = try_out(context_, netlists[i].to_graph(), copy, machine_, trial_cycles_, true);
  };
  // A large memory is copied only once.
  if (memory_.size() <= 1 << 20) {
    parallel_tasks(context_, std::ssize(designs), run);
  } else {
    for (Index i = 0; i < std::ssize(designs); ++i) run(i, 0);
  }
  return designs;
}

std::vector<Design> Designer::drafts() {
  std::vector<Style> styles;
  for (const double slowdown : {1.0, 1.25, 1.5, 2.0, 3.0, 1000.0}) {
    for (const int fan_out : {4, 7}) styles.push_back({slowdown, fan_out});
  }
  const Netlist bare(circuit_);
  std::vector<Netlist> balanced(styles.size(), bare);
  parallel_tasks(context_, std::ssize(styles),
                 [&](Index i, int) { balanced[i] = balance(bare, machine_, styles[i], options_.seed); });

  std::set<Netlist> seen;
  std::vector<Design> designs;
  const auto consider = [&](std::vector<Netlist> netlists) {
    std::erase_if(netlists, [&](const Netlist& n) { return n.pes() > most_pes_ || !seen.insert(n).second; });
    std::ranges::move(measure(netlists), std::back_inserter(designs));
  };
  consider(balanced);
  if (designs.empty()) consider({bare});
  const Netlist best = std::ranges::min_element(designs, {}, &Design::cost)->netlist;
  std::vector<Netlist> buffered;
  for (const Netlist& base : {best, balanced.front()}) {
    for (const int after_loads : {0, 1, 2, 3, 4}) {
      for (const int before_stores : {0, 1, 2, 4, 6})
        buffered.push_back(with_buffers(base, after_loads, before_stores));
    }
  }
  consider(buffered);
  return frontier(std::move(designs), 8);
}

std::vector<Design> Designer::refine(Design start) {
  if (circuit_.edges.empty()) return {};
  // The size of a batch must not depend on the threads.
  constexpr int kBatch = 8;
  Random random(options_.seed, 4);
  std::set<Netlist> seen{start.netlist};
  std::vector<Design> steps;
  Design best = std::move(start);
  double work = 12 * static_cast<double>(options_.place_moves);
  for (int fruitless = 0; work > 0 && fruitless < 3 * best.netlist.links(); fruitless += kBatch) {
    std::vector<Netlist> batch;
    for (int i = 0; i < kBatch; ++i) {
      Netlist variant = mutate(best.netlist, random);
      if (variant.pes() <= most_pes_ && seen.insert(variant).second) batch.push_back(std::move(variant));
    }
    for (Design& design : measure(batch)) {
      // Setting up a run takes about as long as 200 cycles of it.
      work -= (200 + std::min(design.cycles, static_cast<double>(trial_cycles_))) * design.netlist.vertices();
      if (design.cost() >= best.cost()) continue;
      best = steps.emplace_back(std::move(design));
      fruitless = 0;
    }
  }
  return frontier(std::move(steps), 4);
}

}  // namespace biokern::cgra
