// The solver beside its peers. Each starts from the same planes of capacities and builds its own graph on the clock.
#include <fmt/core.h>

#include <cmath>

#include "biokern/io.hpp"
#include "harness/bench.hpp"
#include "harness/place.hpp"
#include "maxflow/neighbours.hpp"
#include "tumor/peers/boykov_kolmogorov.hpp"
#include "tumor/scans.hpp"

namespace biokern::bench {
namespace {

using Graph = maxflow::Graph<maxflow::Capacity>;

/// Node 0 is the source and node 1 the sink.
Image<std::int32_t> arcs_of(const Graph& graph) {
  const Shape shape = graph.terminal.shape();
  std::vector<std::array<Index, 3>> arcs;
  for (Index p = 0; p < shape.size(); ++p) {
    const Index capacity = graph.terminal[p];
    arcs.push_back(capacity > 0 ? std::array<Index, 3>{0, p + 2, capacity} : std::array<Index, 3>{p + 2, 1, -capacity});
    for (std::size_t k = 0; k < graph.forward.size(); ++k) {
      const maxflow::Offset move = maxflow::step(graph.neighbours, static_cast<int>(k));
      const Box inside = maxflow::tails(shape, move);
      if (!inside.x.contains(p % shape.x) || !inside.y.contains(p / shape.x % shape.y) ||
          !inside.z.contains(p / (shape.x * shape.y)))
        continue;
      const Index q = p + (move.z * shape.y + move.y) * shape.x + move.x;
      arcs.push_back({p + 2, q + 2, graph.forward[k][p]});
      arcs.push_back({q + 2, p + 2, graph.forward[k][p]});
    }
  }
  Image<std::int32_t> rows({std::ssize(arcs), 3});
  for (Index i = 0; i < rows.size(); ++i) rows[i] = static_cast<std::int32_t>(arcs[i % arcs.size()][i / arcs.size()]);
  return rows;
}

void add_pseudoflow(Comparison& table, const Graph& graph, std::int64_t flow) {
  Context context({Backend::cpu});
  io::write(context, scratch("arcs.npy"), io::as_array(arcs_of(graph)));
  const auto timing = measure_python("tumor/pseudoflow.py", {scratch("arcs.npy"), scratch("flow.txt")});
  if (!timing) return;
  require(io::read_bytes(scratch("flow.txt")) == std::to_string(flow), "pseudoflow");
  table.add("pseudoflow", *timing);
}

Graph resident_copy(Context& context, const Graph& graph) {
  const auto copy = [&](ImageView<const maxflow::Capacity> plane) { return placed_in(Memory::device, context, plane); };
  Graph resident{graph.neighbours, copy(graph.terminal), {}, {}};
  for (const auto& plane : graph.forward) resident.forward.push_back(copy(plane));
  return resident;
}

/// Returns the speed of one CPU thread as a multiple of Boykov-Kolmogorov's, if both ran.
std::optional<double> compare(const std::string& title, const Graph& graph, bool with_peers = true) {
  const Shape shape = graph.terminal.shape();
  Comparison table(fmt::format("{}, {}", title, to_string(shape)));
  maxflow::Cut first;
  std::optional<double> peer_seconds;
  std::optional<double> ratio;
#ifdef BIOKERN_WITH_LIBMAXFLOW
  if (with_peers) {
    const Measurement timing = measure([&] { first = boykov_kolmogorov(graph); });
    table.add("Boykov-Kolmogorov", timing);
    peer_seconds = timing.seconds;
  }
#endif
  const double bytes = (5 + 2.0 * graph.neighbours) * static_cast<double>(shape.size());
  auto all = contenders(false);
  for (Contender& contender : all) {
    maxflow::Cut cut;
    const auto time = [&](const Graph& input) {
      return measure([&] { cut = maxflow::solve_grid(contender.context, input.view()); });
    };
    const Measurement timing = time(graph);
    if (first.object.size() == 0) {
      maxflow::Solver solver(contender.context, graph.view());
      first = solver.solve();
      require(!maxflow::find_fault(graph.view(), first, solver.residuals()), "the certificate");
    }
    require(cut.flow == first.flow && cut.object == first.object, contender.name);
    table.add(contender.name, timing, {.floor_seconds = bytes / contender.bytes_per_second()});
    if (contender.is_gpu()) {
      table.add("cuda, resident", time(resident_copy(contender.context, graph)),
                {.floor_seconds = bytes / kDeviceBytesPerSecond});
    } else if (peer_seconds && contender.context.threads() == 1) {
      ratio = *peer_seconds / timing.seconds;
    }
    contender.context = Context({Backend::cpu}, 1);  // Gives back its memory.
  }
  if (with_peers && ratio) add_pseudoflow(table, graph, first.flow);
  return ratio;
}

/// The paper's energy at three region weights, and the default method's too if the box is the tumour's.
void compare_weights(const std::string& name, const Scan& scan, const Box& box, std::vector<double>& ratios) {
  const auto add = [&](const std::string& energy, const tumor::Options& options) {
    if (const auto ratio = compare(name + ", " + energy, graph_of(scan, box, options))) ratios.push_back(*ratio);
  };
  for (const double weight : {1.0, 0.1, 0.01}) {
    add(fmt::format("region weight {}", weight), {.method = Method::paper, .region_weight = weight});
  }
  if (box == scan.box) add("default energy", {});
}

void print_ratios(const std::vector<double>& ratios) {
  if (ratios.empty()) return;
  double logarithms = 0;
  for (const double ratio : ratios) logarithms += std::log(ratio);
  fmt::print("\nOne thread against Boykov-Kolmogorov: geometric mean {:.2f}x, least {:.2f}x\n",
             std::exp(logarithms / ratios.size()), std::ranges::min(ratios));
}

void compare_small(const std::string& kind, const Scan& scan) {
  if (scan.image.size() == 0) return;
  std::vector<double> ratios;
  compare_weights(kind + " slice", scan, scan.flat(Box::whole(scan.image.shape())), ratios);
  compare_weights(kind + " tumour box", scan, scan.box, ratios);
  print_ratios(ratios);
}

void compare_volume(const std::string& kind, const Scan& scan, Range slices, double weight) {
  if (scan.image.size() == 0) return;
  const Box whole = Box::whole(scan.image.shape());
  (void)compare(fmt::format("{} volume, region weight {}", kind, weight),
                graph_of(scan, {whole.x, whole.y, slices}, {.method = Method::paper, .region_weight = weight}));
}

// The peers take up to a minute on a volume, so each has a name of its own.
const std::array benchmarks{
    Benchmark("maxflow-ct", [] { compare_small("CT", liver_ct()); }),
    Benchmark("maxflow-mri", [] { compare_small("MRI", brain_mri()); }),
    Benchmark("volume-ct-strong", [] { compare_volume("CT", liver_ct(), {4, 36}, 1); }),
    Benchmark("volume-ct-medium", [] { compare_volume("CT", liver_ct(), {4, 36}, 0.1); }),
    Benchmark("volume-ct-weak", [] { compare_volume("CT", liver_ct(), {4, 36}, 0.01); }),
    Benchmark("volume-mri-strong", [] { compare_volume("MRI", brain_mri(), {0, 155}, 1); }),
    Benchmark("volume-mri-medium", [] { compare_volume("MRI", brain_mri(), {0, 155}, 0.1); }),
    Benchmark("volume-mri-weak", [] { compare_volume("MRI", brain_mri(), {0, 155}, 0.01); }),
};

const Benchmark huge("huge", [] {
  if (gpu_count() == 0) return fmt::print("skipped: no GPU\n");
  Scan scan = liver_ct();
  if (scan.image.size() == 0) return;
  const Shape shape = scan.image.shape();
  Image<float> mirrored({shape.x, shape.y, 512});
  mirrored.spacing_mm = scan.image.spacing_mm;
  for (Index z = 0; z < 512; ++z)
    std::copy_n(scan.image.row(0, reflect(z, shape.z)), shape.x * shape.y, mirrored.row(0, z));
  scan.image = std::move(mirrored);
  (void)compare("The CT mirrored along z, region weight 1",
                graph_of(scan, Box::whole(scan.image.shape()), {.method = Method::paper}), false);
});

const Benchmark batch("batch", [] {
  const Scan scan = liver_ct();
  if (scan.image.size() == 0) return;
  std::vector<Graph> graphs;
  std::vector<maxflow::GraphView<maxflow::Capacity>> views;
  for (int i = 0; i < 256; ++i) {
    const Box box{{scan.box.x.begin - i % 16, scan.box.x.end}, {scan.box.y.begin - i / 16, scan.box.y.end}};
    views.push_back(graphs.emplace_back(graph_of(scan, scan.flat(box), {})).view());
  }
  Comparison table("256 boxes of about 130x90 on one slice, default energy");
  for (Contender& contender : contenders(false)) {
    std::vector<maxflow::Cut> singly(views.size());
    std::vector<maxflow::Cut> together;
    const std::string name = contender.name + ", one by one";
    table.add(name, measure([&] {
                std::ranges::transform(views, singly.begin(),
                                       [&](const auto& view) { return maxflow::solve_grid(contender.context, view); });
              }));
    table.add(contender.name + ", as a batch",
              measure([&] { together = maxflow::solve_batch(contender.context, views); }), {.versus = name});
    require(std::ranges::equal(singly, together, {}, &maxflow::Cut::object, &maxflow::Cut::object), contender.name);
  }
});

}  // namespace
}  // namespace biokern::bench
