// The CGRA simulator.
#include "biokern/io/cgra.hpp"

#include "io/summaries.hpp"
#include "python/src/values.hpp"

namespace biokern::python {
namespace {

/// The file's machine, if there is one, with parameters changed as `--set` changes them.
using MachineTuple = std::pair<std::optional<io::Path>, std::vector<std::string>>;

cgra::Machine machine_of(const MachineTuple& tuple) {
  cgra::Machine machine = tuple.first ? io::read_machine(*tuple.first) : cgra::Machine{};
  for (const std::string& assignment : tuple.second) cgra::set(machine, assignment);
  return machine;
}

nb::any to_fields(const cgra::Result& result, const io::Json& summary, const cgra::Machine& machine,
                  const Dict& settings) {
  return pack(from_json(summary), to_dict(cgra::to_table(result)), copy_of<cgra::Word>(result.memory),
              cgra::to_text(result.graph), settings_of(machine), settings);
}

/// `graph` is a path or else text, and `memory` a path or else words.
nb::any simulate(Worker& worker, Any graph, Any memory, const MachineTuple& tuple, const Dict& keywords) {
  const auto options = options_from<cgra::Options>(keywords);
  const cgra::Machine machine = machine_of(tuple);
  const cgra::Graph nodes = nb::isinstance<nb::str>(graph)
                                ? cgra::parse_graph(nb::cast<std::string_view>(graph), options)
                                : io::read_graph(nb::cast<io::Path>(graph), options);
  cgra::MemoryImage words;
  if (io::Path path; nb::try_cast(memory, path)) {
    words = io::read_memory(path, options);
  } else {
    const auto given = borrow_image<cgra::Word>(memory);
    words.assign(given.begin(), given.end());
  }
  const cgra::Result result =
      worker.run([&] { return cgra::simulate(worker.context, nodes, words, machine, options); });
  return to_fields(result, io::summary_of(result, machine), machine, settings_of(options));
}

struct NwSettings {
  cgra::NwOptions nw;
  cgra::Options options;
};

OptionList describe(NwSettings& settings) { return describe(settings.nw) + describe(settings.options); }

nb::any nw(Worker& worker, std::string_view query, std::string_view target, const MachineTuple& tuple,
           const Dict& keywords) {
  const auto settings = options_from<NwSettings>(keywords);
  const cgra::Machine machine = machine_of(tuple);
  const auto program = worker.run([&] { return cgra::map_nw(query, target, settings.nw, machine, settings.options); });
  const auto result = worker.run(
      [&] { return cgra::simulate(worker.context, program.graph, program.memory, machine, settings.options); });
  return to_fields(result, io::summary_of(result, machine, program), machine, settings_of(settings));
}

}  // namespace

void bind_cgra(nb::module_& module) {
  publish<cgra::Options>(module, "Cgra");
  publish<NwSettings>(module, "Nw");
  module.def("cgra_simulate", simulate);
  module.def("cgra_nw", nw);
  module.def("write_machine", [](Worker& worker, const io::Path& path, const MachineTuple& tuple) {
    worker.save(path, [&](const io::Path& staged) { io::write_machine(staged, machine_of(tuple)); });
  });
}

}  // namespace biokern::python
