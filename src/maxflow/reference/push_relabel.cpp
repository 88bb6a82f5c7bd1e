// Push-relabel, one node at a time: the oracle for the other back ends.
#include <deque>
#include <limits>

#include "maxflow/backends.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::maxflow {
namespace {

constexpr Index kUnreached = std::numeric_limits<Index>::max();

/// A node's excess is its terminal capacity minus its net outflow; where that is negative, the sink takes more.
class PushRelabel final : public Engine {
 public:
  PushRelabel(Context& context, const GraphView<Capacity>& graph)
      : context_(context), shape_(graph.terminal.shape), terminal_(shape_), excess_(shape_), height_(shape_) {
    for (int d = 0; d < graph.neighbours; ++d) {
      const Offset offset = step(graph.neighbours, d);
      strides_.push_back((offset.z * shape_.y + offset.y) * shape_.x + offset.x);
      residual_.emplace_back(shape_);
    }
    for (int k = 0; k < graph.neighbours / 2; ++k) {
      const Offset offset = step(graph.neighbours, k);
      for_each_node(tails(shape_, offset), [&](Index x, Index y, Index z) {
        const Capacity forward = graph.forward[k](x, y, z);
        const Capacity backward = backward_plane(graph, k)(x, y, z);
        require_edges(std::min(forward, backward), std::max(forward, backward));
        residual_[k](x, y, z) = forward;
        residual_[opposite(directions(), k)](x + offset.x, y + offset.y, z + offset.z) = backward;
      });
    }
    set_terminal(graph.terminal);
  }

  void set_terminal(ImageView<const Capacity> terminal) override {
    require_on_host(terminal);
    auto next = Image<Capacity>::copy_of(terminal);
    const auto [least, greatest] = std::ranges::minmax(next);
    require_terminals(least, greatest);
    for (Index p = 0; p < shape_.size(); ++p) excess_[p] += std::int64_t{next[p]} - terminal_[p];
    terminal_ = std::move(next);
  }

  Cut solve() override {
    // Exact heights from time to time; between them, first in, first out.
    for (bool moved = true; moved;) {
      context_.check_cancelled();
      measure_distances(Side::sink);
      std::deque<Index> active;
      for (Index p = 0; p < shape_.size(); ++p) {
        if (excess_[p] > 0 && height_[p] != kUnreached) active.push_back(p);
      }
      moved = !active.empty();
      for (Index work = 0; !active.empty() && work < shape_.size(); ++work) {
        discharge(active.front(), active);
        active.pop_front();
      }
    }

    measure_distances(Side::source);
    Cut cut{Image<std::uint8_t>(shape_)};
    for (Index p = 0; p < shape_.size(); ++p) {
      cut.object[p] = height_[p] != kUnreached ? 1 : 0;
      cut.flow += std::max(0, terminal_[p]) - std::max<std::int64_t>(0, excess_[p]);
    }
    return cut;
  }

  [[nodiscard]] std::vector<Image<Capacity>> residuals() const override {
    std::vector<Image<Capacity>> planes(directions() / 2);
    for (std::size_t k = 0; k < planes.size(); ++k) planes[k] = Image<Capacity>::copy_of(residual_[k]);
    return planes;
  }

 private:
  enum class Side : std::uint8_t { source, sink };

  [[nodiscard]] int directions() const { return static_cast<int>(strides_.size()); }

  /// Pushes the excess of `p` downhill, and lifts `p` to one above its lowest residual neighbour if some remains.
  void discharge(Index p, std::deque<Index>& active) {
    Index lowest = kUnreached;
    for (int d = 0; d < directions() && excess_[p] > 0; ++d) {
      if (residual_[d][p] == 0) continue;
      const Index q = p + strides_[d];
      if (height_[q] >= height_[p]) {
        lowest = std::min(lowest, height_[q]);
        continue;
      }
      const auto amount = static_cast<Capacity>(std::min<std::int64_t>(excess_[p], residual_[d][p]));
      if (excess_[q] <= 0 && excess_[q] + amount > 0) active.push_back(q);
      excess_[p] -= amount;
      excess_[q] += amount;
      residual_[d][p] -= amount;
      residual_[opposite(directions(), d)][q] += amount;
    }
    if (excess_[p] == 0) return;
    height_[p] = lowest == kUnreached ? kUnreached : lowest + 1;
    if (lowest != kUnreached) active.push_back(p);
  }

  /// Sets each height to the fewest residual edges from an excess, or to a deficit.
  void measure_distances(Side side) {
    std::vector<Index> queue;
    for (Index p = 0; p < shape_.size(); ++p) {
      const bool is_root = side == Side::source ? excess_[p] > 0 : excess_[p] < 0;
      height_[p] = is_root ? 0 : kUnreached;
      if (is_root) queue.push_back(p);
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const Index p = queue[next];
      for (int d = 0; d < directions(); ++d) {
        // A step over the border may land on a node, but no capacity leads there or back.
        const Index q = p + strides_[d];
        if (q < 0 || q >= shape_.size() || height_[q] != kUnreached) continue;
        if ((side == Side::source ? residual_[d][p] : residual_[opposite(directions(), d)][q]) == 0) continue;
        height_[q] = height_[p] + 1;
        queue.push_back(q);
      }
    }
  }

  Context& context_;
  Shape shape_;
  Image<Capacity> terminal_;
  Image<std::int64_t> excess_;
  Image<Index> height_;
  std::vector<Index> strides_;
  std::vector<Image<Capacity>> residual_;
};

}  // namespace

std::unique_ptr<Engine> reference::make_engine(Context& context, const GraphView<Capacity>& graph) {
  return std::make_unique<PushRelabel>(context, graph);
}

}  // namespace biokern::maxflow
