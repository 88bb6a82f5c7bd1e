// Push-relabel on a shrinking set of nodes.
//
// A round measures exact heights and settles the nodes with no path to a deficit: they lie on no augmenting path, now
// or later, and are not visited again. It then discharges from the highest node down, so that flows merge on their way,
// and goes on first in, first out for about as long as the measurement took.
#pragma once

#include <limits>
#include <span>

#include "maxflow/cpu/blocked_grid.hpp"

namespace biokern::maxflow {

inline constexpr std::int32_t kSettled = std::numeric_limits<std::int32_t>::max();
inline constexpr std::int32_t kUnreached = kSettled - 1;
inline constexpr std::int32_t kInObject = -1;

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
    NodeId* const live = live_.data();
    Index count = 0;
    for (auto p = static_cast<NodeId>(range_.begin); p < range_.end; ++p) {
      nodes_[p].height = 0;
      live[count] = p;
      count += nodes_[p].excess >= 0 ? 1 : 0;
    }
    live_count_ = count;
    while (run_round()) context_.check_cancelled();
  }

  /// After `maximise_flow`, gives the height kInObject to the nodes that excess can reach. All of them are settled.
  void mark_object() {
    NodeId* const others = spare_.data();
    Index count = 0;
    for (const NodeId p : std::span(live_.end() - settled_count_, live_.end())) {
      const bool is_root = nodes_[p].excess > 0;
      nodes_[p].height = is_root ? kInObject : kUnreached;
      others[count] = p;
      count += is_root ? 0 : 1;
    }
    spread<Towards::excess>(std::span(others, count));
  }

 private:
  enum class Towards : std::uint8_t { deficit, excess };

  /// The capacity by which `p` gets nearer its goal through `q`, its neighbour in direction `d`.
  template <Towards Goal>
  [[nodiscard]] Residual way(NodeId p, NodeId q, int d) const {
    return Goal == Towards::deficit ? nodes_[p].residual[d] : nodes_[q].residual[opposite(N, d)];
  }

  /// Breadth-first search over the `unreached` nodes. It starts from them and not from the roots, which are often far
  /// more. Leaves the nodes that it reached in `queue_`, nearest first, and returns their count.
  template <Towards Goal>
  Index spread(std::span<const NodeId> unreached) {
    constexpr std::int32_t kRoot = Goal == Towards::deficit ? 0 : kInObject;
    constexpr std::int32_t kRise = Goal == Towards::deficit ? 1 : 0;
    NodeId* const queue = queue_.data();
    Index count = 0;
    for (const NodeId p : unreached) {
      bool beside_root = false;
      BIOKERN_UNROLL
      for (int d = 0; d < N; ++d) {
        const NodeId q = p + grid_.steps(p)[d];
        beside_root |= height_if(way<Goal>(p, q, d) != 0, q) == kRoot;
      }
      nodes_[p].height = beside_root ? kRoot + kRise : kUnreached;
      queue[count] = p;
      count += beside_root ? 1 : 0;
    }
    for (Index i = 0; i < count; ++i) {
      const NodeId p = queue[i];
      const std::int32_t height = nodes_[p].height + kRise;
      BIOKERN_UNROLL
      for (int d = 0; d < N; ++d) {
        const NodeId q = p + grid_.steps(p)[d];
        if (height_if(way<Goal>(q, p, opposite(N, d)) != 0, q) != kUnreached) continue;
        nodes_[q].height = height;
        queue[count++] = q;
      }
    }
    return count;
  }

  /// The height of `q`, or kSettled without touching it.
  [[nodiscard]] std::int32_t height_if(bool linked, NodeId q) const {
    return *(linked ? &nodes_[q].height : &kSettled);
  }

  /// Sets exact heights, settles the live nodes without a path, and returns how many others there are.
  Index measure() {
    const std::span live(live_.data(), live_count_);
    for (const NodeId p : live) nodes_[p].height = kUnreached;
    const Index reached = spread<Towards::deficit>(live);
    if (reached == live_count_) return reached;
    Index kept = 0;
    Index lost = 0;
    for (const NodeId p : live) {
      live[kept] = spare_[lost] = p;
      const Index has_path = nodes_[p].height != kUnreached ? 1 : 0;
      kept += has_path;
      lost += 1 - has_path;
    }
    for (const NodeId p : std::span(spare_.data(), lost)) {
      nodes_[p].height = kSettled;
      *(live_.end() - ++settled_count_) = p;
    }
    return live_count_ = reached;
  }

  /// False if no excess had a path.
  bool run_round() {
    const Index reached = measure();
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
    for (Index budget = reached; count > 0 && budget > 0;) {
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
        const std::int32_t height = height_if(node.residual[d] != 0, p + steps[d]);
        lowest = std::min(lowest, static_cast<std::uint64_t>(height) << 5 | static_cast<unsigned>(d));
      }
      node.height = static_cast<std::int32_t>(std::min<std::uint64_t>((lowest >> 5) + 1, kUnreached));
      if (node.height == kUnreached) break;
      const auto d = static_cast<int>(lowest & 31);
      auto& target = nodes_[p + steps[d]];
      const std::int32_t amount = std::min<std::int32_t>(excess, node.residual[d]);
      node.residual[d] -= amount;
      target.residual[opposite(N, d)] += amount;
      excess -= amount;
      if (target.excess < 0 && target.excess + amount >= 0) live_[live_count_++] = p + steps[d];
      target.excess += amount;
      notify(p + steps[d], target.excess > 0 && target.excess <= amount);
    }
    node.excess = excess;
  }

  Context& context_;
  const BlockedGrid<N>& grid_;
  Node<N, Residual>* nodes_;
  Range range_;
  /// The nodes without a deficit: the live ones from the front, the settled ones from the back.
  Image<NodeId> live_;
  Index live_count_ = 0;
  Index settled_count_ = 0;
  Image<NodeId> queue_;
  Image<NodeId> spare_;
};

}  // namespace biokern::maxflow
