// Exact minimum cuts of grid graphs.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "biokern/core.hpp"

namespace biokern::maxflow {

using Capacity = std::int32_t;

/// Within these limits no excess overflows 32 bits: 2^30 + 26 * 2^24 < 2^31. No edges outweigh the largest terminal.
inline constexpr Capacity kMaxEdge = 1 << 24;
inline constexpr Capacity kMaxTerminal = 1 << 30;

/// The step from a node to one of its neighbours.
struct Offset {
  int x = 0;
  int y = 0;
  int z = 0;

  friend constexpr bool operator==(const Offset&, const Offset&) = default;
};

/// One of each two opposite steps, in the order of a graph's edge planes: x, y, then z if any, then the diagonals.
/// Throws InvalidInput unless `neighbours` is 4, 8, 6 or 26.
[[nodiscard]] std::vector<Offset> offsets(int neighbours);

/// A grid graph whose planes, all of one shape, belong to someone else. Edges that would leave the grid are ignored.
template <class T>
struct GraphView {
  /// 4 or 8 within each slice, which leaves the slices independent; 6 or 26 in the volume.
  int neighbours = 4;
  /// The capacity from the source minus that to the sink. What the two have in common changes no cut.
  ImageView<const T> terminal;
  /// For each of `offsets(neighbours)`, at p, the capacity from p to p + offset.
  std::vector<ImageView<const T>> forward;
  /// At p, the capacity from p + offset to p. Empty if equal to `forward`.
  std::vector<ImageView<const T>> backward;
};

/// A grid graph that owns its planes.
template <class T>
struct Graph {
  int neighbours = 4;
  Image<T> terminal;
  std::vector<Image<T>> forward;
  std::vector<Image<T>> backward;

  [[nodiscard]] GraphView<T> view() const {
    return {neighbours, terminal, {forward.begin(), forward.end()}, {backward.begin(), backward.end()}};
  }
};

struct Cut {
  /// 1 on the source's side. Of all minimum cuts, the one with the fewest such nodes, which is unique.
  Image<std::uint8_t> object;
  /// The maximum flow, which is the cost of the cut.
  std::int64_t flow = 0;
};

class Engine;

/// A graph and its flow, kept so that a change of terminal capacities costs only the flow that must move.
class Solver {
 public:
  /// Copies the graph to the device that `context` chooses; the context must outlive the solver.
  /// Throws InvalidInput for planes that do not fit together, negative edges, or capacities beyond the limits.
  Solver(Context& context, const GraphView<Capacity>& graph);
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver();

  /// Replaces all terminal capacities. After InvalidInput the solver is as it was.
  void set_terminal(ImageView<const Capacity> terminal);
  /// The cut lives on the GPU if the graph did.
  [[nodiscard]] Cut solve();
  /// For each offset, the capacity that the flow leaves from p to p + offset; in host memory, for `find_fault`.
  [[nodiscard]] std::vector<Image<Capacity>> residuals() const;

 private:
  Shape shape_;
  std::unique_ptr<Engine> engine_;
};

/// The minimum cut of `graph`, identical on every back end. Throws as Solver does.
[[nodiscard]] Cut solve_grid(Context& context, const GraphView<Capacity>& graph);

/// The cuts of many graphs in host memory. The GPU solves those with equal `neighbours` together, in one launch.
[[nodiscard]] std::vector<Cut> solve_batch(Context& context, std::span<const GraphView<Capacity>> graphs);

/// Proves in linear time, without any solver's code, that `cut` is the smallest minimum cut of `graph`.
/// Returns nothing if it is, or else what is wrong. Everything must be in host memory.
[[nodiscard]] std::optional<std::string> find_fault(const GraphView<Capacity>& graph, const Cut& cut,
                                                    std::span<const Image<Capacity>> residuals);

struct Quantised {
  Graph<Capacity> graph;
  /// Divide a flow by this to return to the units of the input.
  double scale = 1;
};

/// Multiplies capacities in host memory by the largest power of two that keeps edges within kMaxEdge and finite
/// terminals within half of kMaxTerminal, and rounds halves away from zero. An infinite terminal fixes its node's side.
/// Throws InvalidInput for NaN and for negative or infinite edges.
[[nodiscard]] Quantised quantise(const GraphView<float>& graph);

}  // namespace biokern::maxflow
