// The paper's two comparisons for one pair of 256 bases: its mappings with each other, and with real processors.
#include <fmt/core.h>

#include "biokern/align.hpp"
#include "biokern/cgra.hpp"
#include "biokern/simulate/sequences.hpp"
#include "cgra/tiled.hpp"

namespace biokern::bench {
namespace {

void paper() {
  const simulate::SequencePairs pairs = simulate::sequences({.pairs = 1, .length = 320});
  const std::string query = pairs.queries[0].substr(0, 256);
  const std::string target = pairs.targets[0].substr(0, 256);
  const align::Options scoring{.match = 1, .mismatch = -1, .gap_open = 1, .gap_extend = 1, .method = Method::paper};
  Context host({Backend::reference}, 1);
  const align::Alignment expected = align::pairwise(host, query, target, scoring);

  std::vector<std::pair<std::string, double>> simulated;
  for (const Method method : {Method::best, Method::paper}) {
    // Eight lanes that read every neighbour need more load/store units than the default array has.
    const int side = method == Method::paper ? 16 : 8;
    const cgra::Machine machine{.array = {.rows = side, .columns = side}};
    fmt::print(
        "\n| Mapping, {} | Cycles | PEs | Utilisation | Loads | Cells read a step | Misses | Conflicts "
        "| Million cycles simulated a second |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n",
        method == Method::paper ? "as in the paper" : "ours");
    int mapping = 0;
    for (const char* name : {"serial", "wavefront", "window"}) {
      const cgra::NwProgram program =
          cgra::map_nw(query, target, {.mapping = static_cast<cgra::Mapping>(mapping++), .method = method}, machine);
      const cgra::Graph placed = cgra::place(host, program.graph, machine, {}, program.memory);
      cgra::Result result;
      const Measurement cost = measure([&] { result = cgra::simulate(host, placed, program.memory, machine); });
      require(cgra::read_alignment(program, result.memory).cigar == align::to_string(expected.cigar), name);
      const double megacycles = static_cast<double>(result.cycles) / 1e6;
      fmt::print("| {} | {} | {} | {:.1f}% | {} | {} | {} | {} | {:.1f} |\n", name, result.cycles, result.pes_used,
                 100 * result.utilization * program.useful_share, result.traffic.loads,
                 cgra::reads_per_step(program, result), result.traffic.cache_misses, result.traffic.bank_conflicts,
                 megacycles / cost.seconds);
      if (method == Method::best) simulated.emplace_back(name, megacycles / machine.array.clock_mhz);
    }
  }

  Comparison table("One pair of 256 bases, +1/-1/1, the whole matrix");
  for (Contender& contender : contenders()) {
    const auto run = [&] { return align::pairwise(contender.context, query, target, scoring); };
    require(run().cigar == expected.cigar, contender.name);
    table.add(contender.name, measure(run));
#ifdef BIOKERN_WITH_CUDA
    if (contender.is_gpu())
      add_tiled_wavefront(table, contender.context, query, target, static_cast<Index>(expected.score));
#endif
  }
  for (const auto& [name, seconds] : simulated)
    table.add("array, " + name, {.seconds = seconds}, {.remark = "simulated"});
}

const Benchmark benchmark("paper", paper);

}  // namespace
}  // namespace biokern::bench
