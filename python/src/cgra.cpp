// The CGRA simulator.
#include "python/src/tasks.hpp"
#include "tasks/cgra/nw.hpp"
#include "tasks/cgra/sweep.hpp"

namespace biokern::python {
namespace {

/// From parameters by name.
cgra::Machine machine_of(const Dict& parameters) {
  cgra::Machine machine;
  const OptionList fields = describe(machine);
  for (const auto [name, value] : parameters) store(cgra::parameter(fields, nb::cast<std::string_view>(name)), value);
  return machine;
}

/// `graph` is its text or else a path. `memory` is the words, or None where a keyword names their file.
void give(tasks::Program& program, Any graph, Any memory) {
  if (nb::isinstance<nb::str>(graph)) {
    program.graph_text = nb::cast<std::string>(graph);
  } else {
    program.graph_file = nb::cast<io::Path>(graph);
  }
  if (memory.is_none()) return;
  const auto words = borrow_image<cgra::Word>(memory);
  program.memory.assign(words.begin(), words.end());
}

Dict simulate(Worker& worker, tasks::CgraSimulation& task, const Dict& machine, const Dict& keywords) {
  task.setup.base = machine_of(machine);
  const Dict record = perform(worker, task, keywords);
  return named({{"summary", record["summary"]},
                {"settings", record["settings"]},
                {"units", to_dict(cgra::to_table(task.result))},
                {"memory", copy_of<cgra::Word>(task.result.memory)},
                {"graph", text_of(cgra::to_text(task.result.graph))},
                {"machine", settings_of(task.setup.machine)}});
}

}  // namespace

void bind_cgra(nb::module_& module) {
  using namespace nb::literals;
  publish_task<tasks::CgraRun>(module, "Cgra", {"memory", "machine", "set"});
  publish_task<tasks::CgraNw>(module, "Nw", {"machine", "set"});
  publish_task<tasks::CgraSweep>(module, "Sweep", {"memory", "machine", "set", "vary"});
  module.def(
      "cgra_simulate",
      [](Worker& worker, Any graph, Any memory, const Dict& machine, const Dict& keywords) {
        tasks::CgraRun task;
        give(task.program, graph, memory);
        return simulate(worker, task, machine, keywords);
      },
      "worker"_a, "graph"_a, "memory"_a.none(), "machine"_a, "keywords"_a);
  module.def("cgra_nw", [](Worker& worker, std::string_view query, std::string_view target, const Dict& machine,
                           const Dict& keywords) {
    tasks::CgraNw task;
    task.query.letters = query;
    task.target.letters = target;
    return simulate(worker, task, machine, keywords);
  });
  module.def(
      "cgra_sweep",
      [](Worker& worker, Any graph, Any memory, const Dict& machine, const Dict& keywords) {
        tasks::CgraSweep task;
        give(task.program, graph, memory);
        task.setup.base = machine_of(machine);
        static_cast<void>(perform(worker, task, keywords));
        return to_dict(task.table);
      },
      "worker"_a, "graph"_a, "memory"_a.none(), "machine"_a, "keywords"_a);
  module.def("write_machine", [](Worker& worker, const io::Path& path, const Dict& parameters) {
    const cgra::Machine machine = machine_of(parameters);
    worker.save(path, [&](const io::Path& staged) { io::write_machine(staged, machine); });
  });
}

}  // namespace biokern::python
