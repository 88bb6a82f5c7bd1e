// The CGRA section of `biokern demo`.
#include <fmt/core.h>

#include "biokern/simulate/sequences.hpp"
#include "report/cgra.hpp"
#include "tasks/demo/sections.hpp"

namespace biokern::tasks {

Demonstration demonstrate_cgra(Context& context) {
  const auto pairs = simulate::sequences({.pairs = 1, .length = 96, .seed = 3});
  const std::string& query = pairs.queries.front();
  const std::string& target = pairs.targets.front();
  const cgra::Machine machine;
  const auto run = [&](cgra::Mapping mapping) {
    const cgra::NwProgram program = cgra::map_nw(query, target, {.mapping = mapping});
    cgra::Result result = cgra::simulate(context, program.graph, program.memory, machine);
    return std::pair{cgra::read_alignment(program, result.memory).score, std::move(result)};
  };
  const auto [serial_score, serial] = run(cgra::Mapping::serial);
  const auto [window_score, window] = run(cgra::Mapping::window);
  const align::Options scoring{.match = 1, .mismatch = -1, .gap_open = 1, .gap_extend = 1};
  return {"Alignment on a CGRA",
          "A simulated 8x8 array aligns two DNA sequences in two ways. The busiest units are yellow, and unused ones "
          "grey.",
          report::cgra_map(serial, machine),
          report::cgra_map(window, machine),
          {{"Score", fmt::format("{} and {}, truly {}", serial_score, window_score,
                                 align::pairwise(context, query, target, scoring).score)},
           {"Simulated cycles", fmt::format("{} and {}", serial.cycles, window.cycles)}},
          {"One cell at a time", "The sliding window"}};
}

}  // namespace biokern::tasks
