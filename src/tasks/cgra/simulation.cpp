#include "tasks/cgra/simulation.hpp"

#include <set>

#include "report/cgra.hpp"
#include "tasks/cgra/summary.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

std::vector<io::CgraTrace> open_traces(Run& run, const std::vector<std::string>& names, const cgra::Graph& graph,
                                       const cgra::Machine& machine) {
  using Format = io::CgraTrace::Format;
  std::vector<io::CgraTrace> traces;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    if (name == "perfetto") traces.emplace_back(run.file("trace.json"), Format::perfetto, graph, machine);
    if (name == "vcd") traces.emplace_back(run.file("trace.vcd"), Format::vcd, graph, machine);
    if (name == "memory") traces.emplace_back(run.file("accesses.csv"), Format::memory, graph, machine);
  }
  return traces;
}

}  // namespace

OptionList CgraSimulation::describe_flags() {
  Option trace = option("trace", traces_, "Also write a trace; may be repeated");
  trace.choices = {"perfetto", "vcd", "memory"};
  return setup.flags() + OptionList{trace};
}

void CgraSimulation::simulate(Run& run, double useful_share) {
  if (!traces_.empty() && !run.has_folder()) refuse("--trace writes to the result folder; give --output");
  cgra::Options options = setup.options;
  const cgra::Graph placed = cgra::place(run.context, program.graph, setup.machine, options, program.memory);
  options.ignore_placement = false;
  std::vector<io::CgraTrace> files = open_traces(run, traces_, placed, setup.machine);
  cgra::Observer observer;
  if (!files.empty()) {
    observer.on_change = [&](Index cycle, Index node, cgra::State state) {
      for (io::CgraTrace& file : files) file.change(cycle, node, state);
    };
    observer.on_access = [&](Index cycle, Index node, Index address, bool hit) {
      for (io::CgraTrace& file : files) file.access(cycle, node, address, hit);
    };
  }
  result = cgra::simulate(run.context, placed, program.memory, setup.machine, options, observer);
  for (io::CgraTrace& file : files) file.close(result.cycles);
  run.summary = summary_of(result, setup.machine, useful_share);
  run.summary["unhindered_interval"] = cgra::unhindered_interval(run.context, program.memory, setup.machine, result);
}

void CgraSimulation::save(Run& run) {
  io::write_bytes(run.file("graph.dfg"), cgra::to_text(result.graph));
  io::write_bytes(run.file("graph.dot"), cgra::to_dot(result.graph));
  io::write_bytes(run.file("input.mem"), cgra::to_text(program.memory));
  io::write_bytes(run.file("output.mem"), cgra::to_text(result.memory));
  io::write_machine(run.file("machine.json"), setup.machine);
  io::write_csv(run.file("units.csv"), cgra::to_table(result));
  run.report("Simulated array",
             [&](report::Page& page) { return report::add_simulation(page, run.summary, result, setup.machine); });
}

OptionList CgraRun::describe_positionals() { return program.positionals(); }

OptionList CgraRun::describe_flags() { return program.flags() + CgraSimulation::describe_flags(); }

void CgraRun::read(Run& run) {
  setup.read(run);
  program.read(run, setup.options);
}

void CgraRun::compute(Run& run) { simulate(run); }

}  // namespace biokern::tasks
