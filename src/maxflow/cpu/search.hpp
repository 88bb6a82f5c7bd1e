// Push-relabel on a shrinking set of nodes.
//
// A round measures exact heights and settles the nodes with no path to a deficit: they lie on no augmenting path, now
// or later, and are not visited again. It then discharges from the highest node down, so that flows merge on their way,
// and goes on first in, first out for about as long as the measurement took.
#pragma once

#include <limits>
#include <numeric>

#include "maxflow/cpu/blocked_grid.hpp"

namespace biokern::maxflow {

inline constexpr std::int32_t kSettled = std::numeric_limits<std::int32_t>::max();
inline constexpr std::int32_t kUnreached = kSettled - 1;

/// Works on the nodes of `range`, which no capacity may enter or leave; it reads no other node's height or excess.
template <int N, class Residual>
class Search {
 public:
  Search(Context& context, const BlockedGrid<N>& grid, Node<N, Residual>* nodes, Range range)
      : context_(context),
        grid_(grid),
        nodes_(nodes),
        range_(range),
        live_(context, {range.size()}),
        queue_(context, {range.size() + 1}),
        spare_(context, {range.size() + 1}) {}

  void maximise_flow() {
    revive();
    while (run_round()) context_.check_cancelled();
  }

  /// Gives the nodes that excess can reach a height below kUnreached.
  void mark_object() {
    revive();
    measure<Towards::excess>();
  }

 private:
  enum class Towards : std::uint8_t { deficit, excess };

  /// The capacity by which `p` gets nearer its goal through `q`, its neighbour in direction `d`.
  template <Towards Goal>
  [[nodiscard]] Residual way(NodeId p, NodeId q, int d) const {
    return Goal == Towards::deficit ? nodes_[p].residual[d] : nodes_[q].residual[opposite(N, d)];
  }

  void revive() {
    live_count_ = range_.size();
    std::iota(live_.begin(), live_.end(), static_cast<NodeId>(range_.begin));
  }

  /// Breadth-first search. Leaves the reached nodes above height 0 in `queue_`, lowest first, and returns their count.
  template <Towards Goal>
  Index measure() {
    NodeId* const queue = queue_.data();
    NodeId* const sorted = spare_.data();  // Roots from the front, the others from the back.
    Index roots = 0;
    for (Index i = 0; i < live_count_; ++i) {
      const NodeId p = live_[i];
      const bool is_root = Goal == Towards::deficit ? nodes_[p].excess < 0 : nodes_[p].excess > 0;
      nodes_[p].height = is_root ? 0 : kUnreached;
      sorted[roots] = sorted[live_count_ - 1 - (i - roots)] = p;
      roots += is_root ? 1 : 0;
    }
    Index count = 0;
    const auto expand = [&](NodeId p) {
      const std::int32_t height = nodes_[p].height + 1;
      BIOKERN_UNROLL
      for (int d = 0; d < N; ++d) {
        const NodeId q = p + grid_.steps(p)[d];
        if (way<Goal>(q, p, opposite(N, d)) == 0 || nodes_[q].height != kUnreached) continue;
        nodes_[q].height = height;
        queue[count++] = q;
      }
    };
    const auto attach = [&](NodeId p) {
      BIOKERN_UNROLL
      for (int d = 0; d < N; ++d) {
        const NodeId q = p + grid_.steps(p)[d];
        if (way<Goal>(p, q, d) == 0 || nodes_[q].height != 0) continue;
        nodes_[p].height = 1;
        queue[count++] = p;
        return;
      }
    };
    // The first level is found from whichever end has fewer nodes.
    if (2 * roots < live_count_) {
      for (Index i = 0; i < roots; ++i) expand(sorted[i]);
    } else {
      for (Index i = live_count_ - 1; i >= roots; --i) attach(sorted[i]);
    }
    for (Index i = 0; i < count; ++i) expand(queue[i]);
    if (Goal == Towards::deficit && roots + count < live_count_) settle();
    return count;
  }

  void settle() {
    Index kept = 0;
    for (Index i = 0; i < live_count_; ++i) {
      const NodeId p = live_[kept] = live_[i];
      const bool reached = nodes_[p].height != kUnreached;
      nodes_[p].height = reached ? nodes_[p].height : kSettled;
      kept += reached ? 1 : 0;
    }
    live_count_ = kept;
  }

  /// False if no excess had a path.
  bool run_round() {
    const Index reached = measure<Towards::deficit>();
    NodeId* active = queue_.data();
    NodeId* waiting = spare_.data();
    Index count = 0;
    // A node dropped from a full list waits for the next round.
    const auto wait_if = [&](NodeId q, bool condition) {
      waiting[count] = q;
      count = std::min(count + (condition ? 1 : 0), range_.size());
    };
    bool moved = false;
    for (Index i = reached - 1; i >= 0; --i) {
      if (nodes_[active[i]].excess <= 0) continue;
      moved = true;
      const std::int32_t level = nodes_[active[i]].height;
      discharge(active[i], [&](NodeId q, bool activated) {
        wait_if(q, activated && (nodes_[q].height == 0 || nodes_[q].height >= level));
      });
    }
    for (Index budget = live_count_ / 8 + reached / 2; count > 0 && budget > 0;) {
      std::swap(active, waiting);
      const Index size = std::exchange(count, 0);
      for (Index i = 0; i < size; ++i) discharge(active[i], wait_if);
      budget -= size;
    }
    return moved;
  }

  /// Pushes to the lowest residual neighbour, rising to one above it, until no excess or no neighbour is left.
  template <class Notify>
  void discharge(NodeId p, Notify notify) {
    auto& node = nodes_[p];
    const auto& steps = grid_.steps(p);
    std::int32_t excess = node.excess;
    while (excess > 0) {
      std::uint64_t lowest = ~0ULL;  // A height, then five bits of direction.
      BIOKERN_UNROLL
      for (int d = 0; d < N; ++d) {
        const std::int32_t* height = node.residual[d] != 0 ? &nodes_[p + steps[d]].height : &kSettled;
        lowest = std::min(lowest, static_cast<std::uint64_t>(*height) << 5 | static_cast<unsigned>(d));
      }
      node.height = static_cast<std::int32_t>(std::min<std::uint64_t>((lowest >> 5) + 1, kUnreached));
      if (node.height == kUnreached) break;
      const auto d = static_cast<int>(lowest & 31);
      auto& target = nodes_[p + steps[d]];
      const std::int32_t amount = std::min<std::int32_t>(excess, node.residual[d]);
      node.residual[d] -= amount;
      target.residual[opposite(N, d)] += amount;
      excess -= amount;
      target.excess += amount;
      notify(p + steps[d], target.excess > 0 && target.excess <= amount);
    }
    node.excess = excess;
  }

  Context& context_;
  const BlockedGrid<N>& grid_;
  Node<N, Residual>* nodes_;
  Range range_;
  /// The nodes not yet settled, in the order of memory.
  Image<NodeId> live_;
  Index live_count_ = 0;
  Image<NodeId> queue_;
  Image<NodeId> spare_;
};

}  // namespace biokern::maxflow
