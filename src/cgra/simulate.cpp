// The entry point: checks, placement, the run and its figures.
#include "cgra/diagnosis.hpp"
#include "cgra/engine.hpp"
#include "cgra/statistics.hpp"

namespace biokern::cgra {

Result simulate(Context& context, Graph graph, MemoryImage memory, const Machine& machine, const Options& options,
                const Observer& observer) {
  Options checked = options;
  validate(describe(checked));
  check_plain_operands(context, graph, options);
  Result result{.graph = place(context, std::move(graph), machine, options, memory)};
  result.memory = std::move(memory);
  execute(context, result, machine, options, observer);
  summarise(result, machine);
  return result;
}

double unhindered_interval(Context& context, const MemoryImage& memory, const Machine& machine, const Result& result) {
  const Graph direct = without_routes(result.graph);
  // A run could tell little more where the graph's own recurrences already explain its time.
  if (direct.nodes.size() == result.graph.nodes.size() && result.initiation_interval <= 1.02 * result.least_interval)
    return std::min(result.least_interval, result.initiation_interval);
  Machine roomy = machine;
  roomy.array.queue_depth = std::max(machine.array.queue_depth, 256);
  const auto share = [&] {
    MemoryImage scratch = memory;
    return try_out(context, direct, scratch, roomy, result.cycles, false) / static_cast<double>(result.cycles);
  };
  double least = share();
  if (least > 1) {
    // Loads that run free can crowd the banks, which would make this no bound at all.
    roomy.cache.banks = roomy.cache.miss_registers = 1024;
    least = std::min(share(), 1.0);
  }
  return result.initiation_interval * least;
}

}  // namespace biokern::cgra
