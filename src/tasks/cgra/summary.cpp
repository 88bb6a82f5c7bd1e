#include "tasks/cgra/summary.hpp"

namespace biokern::tasks {

std::vector<std::pair<std::string, Index>> counts_of(const cgra::Result& result) {
  const cgra::Traffic& traffic = result.traffic;
  return {{"cycles", result.cycles},
          {"configuration_cycles", std::ssize(result.graph.nodes)},
          {"pes_used", result.pes_used},
          {"loads", traffic.loads},
          {"stores", traffic.stores},
          {"cache_misses", traffic.cache_misses},
          {"merged_misses", traffic.merged_misses},
          {"bank_conflicts", traffic.bank_conflicts},
          {"miss_register_stalls", traffic.miss_register_stalls},
          {"write_backs", traffic.write_backs},
          {"dram_row_hits", traffic.dram_row_hits},
          {"dram_refreshes", traffic.dram_refreshes}};
}

io::Json summary_of(const cgra::Result& result, const cgra::Machine& machine, double useful_share) {
  io::Json summary;
  for (const auto& [name, count] : counts_of(result)) summary[name] = count;
  summary["simulated_us"] = static_cast<double>(result.cycles) / machine.array.clock_mhz;
  summary["initiation_interval"] = result.initiation_interval;
  summary["least_interval"] = result.least_interval;
  summary["utilization"] = result.utilization * useful_share;
  summary["array_utilization"] = result.utilization * static_cast<double>(result.pes_used) /
                                 (machine.array.rows * machine.array.columns) * useful_share;
  return summary;
}

}  // namespace biokern::tasks
