// What each back end of the solver provides. Shapes arrive checked; each engine checks the values as it loads them.
#pragma once

#include "biokern/maxflow.hpp"
#include "core/dispatch.hpp"

namespace biokern::maxflow {

class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  virtual void set_terminal(ImageView<const Capacity> terminal) = 0;
  [[nodiscard]] virtual Cut solve() = 0;
  [[nodiscard]] virtual std::vector<Image<Capacity>> residuals() const = 0;
};

namespace reference {
[[nodiscard]] std::unique_ptr<Engine> make_engine(Context& context, const GraphView<Capacity>& graph);
}

namespace cpu {
[[nodiscard]] std::unique_ptr<Engine> make_engine(Context& context, const GraphView<Capacity>& graph);
}

namespace gpu {
[[nodiscard]] std::unique_ptr<Engine> make_engine(cuda::Gpu& gpu, const GraphView<Capacity>& graph);
}

/// A rough time for the `cpu` back end on one thread.
[[nodiscard]] inline double cpu_seconds(Shape shape, int neighbours) {
  return 1.5e-8 * static_cast<double>(shape.size()) * neighbours;
}

template <class T>
[[nodiscard]] const ImageView<const T>& backward_plane(const GraphView<T>& graph, std::size_t k) {
  return graph.backward.empty() ? graph.forward[k] : graph.backward[k];
}

/// Throws InvalidInput unless the graph has the planes that its neighbours call for, all of one shape.
template <class T>
void require_planes(const GraphView<T>& graph);

/// Throws InvalidInput if a solver on the host is given terminals on the GPU.
void require_on_host(ImageView<const Capacity> terminal);

/// Each throws InvalidInput if the least or greatest capacity is out of range.
void require_edges(std::int64_t least, std::int64_t greatest);
void require_terminals(std::int64_t least, std::int64_t greatest);

}  // namespace biokern::maxflow
