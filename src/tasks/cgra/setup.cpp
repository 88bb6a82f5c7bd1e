#include "tasks/cgra/setup.hpp"

#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList Setup::flags() {
  return OptionList{option("machine", machine_file_, "A machine description in JSON"),
                    option("set", assignments_, "Change one machine parameter, as in cache.size_bytes=512"),
                    io::nesting_option(max_nesting_)} +
         describe(options);
}

void Setup::read(Run& run) {
  machine = base;
  if (!machine_file_.empty()) {
    run.add_input("machine", machine_file_);
    machine = io::read_machine(machine_file_, max_nesting_);
  }
  for (const std::string& assignment : assignments_) cgra::set(machine, assignment);
}

OptionList Program::positionals() {
  return {option("graph", graph_file, "A data-flow graph, or a loop program").required()};
}

OptionList Program::flags() { return {option("memory", memory_file, "The memory image to start from").required()}; }

void Program::read(Run& run, const cgra::Options& options) {
  run.add_input("graph", graph_file);
  run.add_input("memory", memory_file);
  graph = graph_file.empty() ? cgra::parse_graph(graph_text, options) : io::read_graph(graph_file, options);
  if (!memory_file.empty()) memory = io::read_memory(memory_file, options);
}

}  // namespace biokern::tasks
