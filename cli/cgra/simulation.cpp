#include "cli/cgra/simulation.hpp"

#include <set>

#include "biokern/io/cgra.hpp"
#include "io/summaries.hpp"
#include "report/cgra.hpp"

namespace biokern::cli {
namespace {

void write_text(const std::filesystem::path& path, std::string_view text) {
  io::OutputFile file(path);
  file.write(text);
  file.close();
}

std::vector<io::CgraTrace> open_traces(Run& run, const std::vector<std::string>& names, const cgra::Graph& graph,
                                       const cgra::Machine& machine) {
  using Format = io::CgraTrace::Format;
  std::vector<io::CgraTrace> traces;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    if (name == "perfetto")
      traces.emplace_back(run.file("trace.json"), Format::perfetto, graph, machine);
    else if (name == "vcd")
      traces.emplace_back(run.file("trace.vcd"), Format::vcd, graph, machine);
    else if (name == "memory")
      traces.emplace_back(run.file("accesses.csv"), Format::memory, graph, machine);
    else
      refuse("--trace is '{}' but must be perfetto, vcd or memory", name);
  }
  return traces;
}

}  // namespace

cgra::Machine Setup::machine(Run& run) const {
  cgra::Machine result;
  if (!machine_file.empty()) {
    run.add_input("machine", machine_file);
    result = io::read_machine(machine_file, max_nesting);
  }
  for (const std::string& assignment : assignments) cgra::set(result, assignment);
  return result;
}

OptionList describe(Setup& setup) {
  return OptionList{option("machine", setup.machine_file, "A machine description in JSON"),
                    option("set", setup.assignments, "Change one machine parameter, as in cache.size_bytes=512"),
                    io::nesting_option(setup.max_nesting)} +
         describe(setup.options);
}

Option trace_option(std::vector<std::string>& traces) {
  return option("trace", traces, "Also write a trace: perfetto, vcd or memory; may be repeated");
}

cgra::Result simulate(Context& context, Run& run, const cgra::Graph& graph, const cgra::MemoryImage& memory,
                      const cgra::Machine& machine, cgra::Options options, const std::vector<std::string>& traces) {
  run.record(describe(options));
  const cgra::Graph placed = run.timed("compute", [&] { return cgra::place(context, graph, machine, options); });
  options.ignore_placement = false;
  std::vector<io::CgraTrace> files = open_traces(run, traces, placed, machine);
  cgra::Observer observer;
  if (!files.empty()) {
    observer.on_change = [&](Index cycle, Index node, cgra::State state) {
      for (io::CgraTrace& file : files) file.change(cycle, node, state);
    };
    observer.on_access = [&](Index cycle, Index node, Index address, bool hit) {
      for (io::CgraTrace& file : files) file.access(cycle, node, address, hit);
    };
  }
  cgra::Result result =
      run.timed("compute", [&] { return cgra::simulate(context, placed, memory, machine, options, observer); });
  for (io::CgraTrace& file : files) file.close(result.cycles);

  run.summary() = io::summary_of(result, machine);
  write_text(run.file("graph.dfg"), cgra::to_text(placed));
  write_text(run.file("graph.dot"), cgra::to_dot(placed));
  write_text(run.file("input.mem"), cgra::to_text(memory));
  write_text(run.file("output.mem"), cgra::to_text(result.memory));
  io::write_machine(run.file("machine.json"), machine);
  io::write_csv(run.file("units.csv"), cgra::to_table(result));
  return result;
}

void finish(Run& run, const cgra::Result& result, const cgra::Machine& machine) {
  run.report("Simulated array", [&](report::Page& page) {
    report::Facts facts;
    for (const auto& [name, value] : run.summary().items()) {
      if (!value.is_number()) continue;
      std::string label = name;
      std::ranges::replace(label, '_', ' ');
      if (label.starts_with("pes ")) label.replace(0, 3, "PEs");
      if (label.starts_with("dram ")) label.replace(0, 4, "DRAM");
      if (name == "simulated_us") label = "simulated microseconds";
      if (name.ends_with("utilization")) {
        facts.emplace_back(label, fmt::format("{:.1f}%", 100 * value.get<double>()));
        continue;
      }
      facts.emplace_back(label, value.is_number_float() ? fmt::format("{:.5g}", value.get<double>()) : value.dump());
    }
    page.facts(facts);
    report::Picture map = report::cgra_map(result, machine);
    page.pictures({{map,
                    "The share of cycles in which each unit fires; the busiest is yellow, and unused units are grey. "
                    "The outer ring holds the load/store units."}});
    page.heading("Cycles of each unit");
    page.table(cgra::to_table(result));
    return map;
  });
  run.finish();
}

}  // namespace biokern::cli
