// The CPU solver: loads a graph into blocks, solves slabs of it on separate threads, then merges them.
#include "maxflow/engine.hpp"

#include <atomic>

#include "core/parallel.hpp"
#include "maxflow/cpu/extremes.hpp"
#include "maxflow/cpu/search.hpp"

namespace biokern::maxflow {
namespace {

/// Fewer nodes than this are not worth a thread.
constexpr Index kGrain = 1 << 15;

template <int N, class Residual>
class CpuEngine final : public Engine {
 public:
  CpuEngine(Context& context, const GraphView<Capacity>& graph)
      : context_(context),
        shape_(graph.terminal.shape),
        grid_(shape_),
        storage_(context, {grid_.size() + 2 * grid_.guard()}),
        nodes_(storage_.data() + grid_.guard()),
        terminal_(context, shape_) {
    std::fill_n(storage_.data(), grid_.guard(), Cell{});
    std::fill_n(nodes_ + grid_.size(), grid_.guard(), Cell{});
    for_each_block_row([&](const Box& rows) {
      std::fill_n(nodes_ + grid_.id(0, rows.y.begin, rows.z.begin), grid_.blocks().x * Grid::kBlock, Cell{});
      for_each_node({{0, 1}, rows.y, rows.z}, [&](Index, Index y, Index z) { load_row(graph, y, z); });
    });
  }

  void set_terminal(ImageView<const Capacity> terminal) override {
    require_on_host(terminal);
    const Extremes range = extremes(context_, terminal);
    require_terminals(range.least, range.greatest);
    for_each_row([&](Index y, Index z) {
      Capacity* old = terminal_.row(y, z);
      const Capacity* next = terminal.row(y, z);
      if (std::equal(old, old + shape_.x, next)) return;
      Cell* row = nodes_ + grid_.id(0, y, z);
      for (Index x = 0; x < shape_.x; ++x) {
        Capacity& excess = row[Grid::column(x)].excess;
        excess = excess - std::exchange(old[x], next[x]) + next[x];
      }
    });
  }

  Cut solve() override {
    // Slabs are runs of layers: planes of blocks in a volume, rows of blocks otherwise.
    const Index layers = grid_.size() / layer_size();
    Index slabs = warm_ ? 1 : std::clamp<Index>(std::min(grid_.size() / kGrain, layers / 2), 1, context_.threads());
    for (; slabs > 1; slabs = divide_up<Index>(slabs, 4)) solve_slabs(slabs, layers);
    Search<N, Residual> search(context_, grid_, nodes_, {0, grid_.size()});
    search.maximise_flow();
    search.mark_object();
    warm_ = true;

    Cut cut{Image<std::uint8_t>(context_, shape_)};
    std::atomic<std::int64_t> flow = 0;
    for_each_row([&](Index y, Index z) {
      const Cell* row = nodes_ + grid_.id(0, y, z);
      const Capacity* terminal = terminal_.row(y, z);
      std::uint8_t* object = cut.object.row(y, z);
      std::int64_t sum = 0;
      for (Index x = 0, width = shape_.x; x < width; ++x) {
        const Cell& node = row[Grid::column(x)];
        object[x] = node.height == kInObject ? 1 : 0;
        sum += std::max(terminal[x], 0) - std::max(node.excess, 0);
      }
      flow.fetch_add(sum, std::memory_order_relaxed);
    });
    cut.flow = flow;
    return cut;
  }

  [[nodiscard]] std::vector<Image<Capacity>> residuals() const override {
    std::vector<Image<Capacity>> planes(N / 2);
    for (int k = 0; k < N / 2; ++k) {
      planes[k] = Image<Capacity>(context_, shape_);
      for_each_node(Box::whole(shape_),
                    [&](Index x, Index y, Index z) { planes[k](x, y, z) = nodes_[grid_.id(x, y, z)].residual[k]; });
    }
    return planes;
  }

 private:
  using Grid = BlockedGrid<N>;
  using Cell = Node<N, Residual>;

  [[nodiscard]] Index layer_size() const {
    return Grid::kBlock * grid_.blocks().x * (is_volume(N) ? grid_.blocks().y : 1);
  }

  template <class Visit>
  void for_each_block_row(Visit visit) {
    const Shape blocks = grid_.blocks();
    parallel_for(context_, blocks.y * blocks.z, 1 + kGrain / (blocks.x * Grid::kBlock), [&](Range part) {
      for (Index i = part.begin; i < part.end; ++i) {
        const Index y = i % blocks.y * Grid::kSide;
        const Index z = i / blocks.y * Grid::kDepth;
        visit(Box{{0, shape_.x}, {y, std::min(y + Grid::kSide, shape_.y)}, {z, std::min(z + Grid::kDepth, shape_.z)}});
      }
    });
  }

  template <class Visit>
  void for_each_row(Visit visit) {
    for_each_block_row([&](const Box& rows) {
      for_each_node({{0, 1}, rows.y, rows.z}, [&](Index, Index y, Index z) { visit(y, z); });
    });
  }

  void load_row(const GraphView<Capacity>& graph, Index y, Index z) {
    Cell* row = nodes_ + grid_.id(0, y, z);
    const Capacity* terminal = graph.terminal.row(y, z);
    std::copy_n(terminal, shape_.x, terminal_.row(y, z));
    for (Index x = 0, width = shape_.x; x < width; ++x) row[Grid::column(x)].excess = terminal[x];
    for (int d = 0; d < N; ++d) {
      const Offset move = step(N, d);
      const Box inside = tails(shape_, move);
      if (!inside.y.contains(y) || !inside.z.contains(z)) continue;
      const bool ahead = d < N / 2;
      const Capacity* edges =
          ahead ? graph.forward[d].row(y, z) : backward_plane(graph, d - N / 2).row(y + move.y, z + move.z);
      const Index shift = ahead ? 0 : move.x;
      for (Index x = inside.x.begin; x < inside.x.end; ++x) {
        row[Grid::column(x)].residual[d] = static_cast<Residual>(edges[x + shift]);
      }
    }
  }

  /// Solves `slabs` parts as if no edge joined them.
  void solve_slabs(Index slabs, Index layers) {
    const auto start = [&](Index slab) { return static_cast<NodeId>(slab * layers / slabs * layer_size()); };
    std::vector<std::pair<Residual*, Residual>> hidden;
    for (Index slab = 1; slab < slabs; ++slab) {
      const NodeId seam = start(slab);
      for (auto p = static_cast<NodeId>(seam - layer_size()); p < seam; ++p) {
        for (int d = 0; d < N; ++d) {
          const NodeId q = p + grid_.steps(p)[d];
          if (q < seam) continue;
          for (Residual* edge : {&nodes_[p].residual[d], &nodes_[q].residual[opposite(N, d)]}) {
            hidden.emplace_back(edge, std::exchange(*edge, 0));
          }
        }
      }
    }
    const auto restore = [&] {
      for (const auto& [edge, capacity] : hidden) *edge += capacity;
    };
    try {
      parallel_tasks(context_, slabs, [&](Index slab, int) {
        Search<N, Residual>(context_, grid_, nodes_, {start(slab), start(slab + 1)}).maximise_flow();
      });
    } catch (...) {
      restore();
      throw;
    }
    restore();
  }

  Context& context_;
  Shape shape_;
  Grid grid_;
  Image<Cell> storage_;
  Cell* nodes_;
  Image<Capacity> terminal_;
  /// Whether the flow is that of an earlier solution, which leaves too little work for threads.
  bool warm_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(Context& context, const GraphView<Capacity>& graph) {
  const Extremes terminals = extremes(context, graph.terminal);
  require_terminals(terminals.least, terminals.greatest);
  Capacity largest = 0;
  for (const auto* planes : {&graph.forward, &graph.backward}) {
    for (std::size_t k = 0; k < planes->size(); ++k) {
      const Box used = tails(graph.terminal.shape, step(graph.neighbours, static_cast<int>(k)));
      const Extremes edges = extremes(context, (*planes)[k].crop(used));
      require_edges(edges.least, edges.greatest);
      largest = std::max(largest, edges.greatest);
    }
  }
  return with_neighbours(graph.neighbours, [&](auto n) -> std::unique_ptr<Engine> {
    // A residual is at most the sum of an edge's two capacities.
    if (2 * largest <= 0xffff) return std::make_unique<CpuEngine<n.value, std::uint16_t>>(context, graph);
    return std::make_unique<CpuEngine<n.value, std::int32_t>>(context, graph);
  });
}

}  // namespace biokern::maxflow
