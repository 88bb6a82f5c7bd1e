#include "biokern/io/cgra.hpp"
#include "io/json.hpp"

namespace biokern::io {
namespace {

constexpr Schema kMachine{"biokern.cgra.machine"};

template <class Parse>
auto parse_file(const Path& path, const Parse& parse, const cgra::Options& options) {
  const InputFile file(path);
  const std::string text = file.head(file.size());
  try {
    return parse(text, options);
  } catch (const InvalidInput& error) {
    refuse_file(path, "{}", error.message());
  }
}

}  // namespace

cgra::Graph read_graph(const Path& path, const cgra::Options& options) {
  return parse_file(path, cgra::parse_graph, options);
}

cgra::MemoryImage read_memory(const Path& path, const cgra::Options& options) {
  return parse_file(path, cgra::parse_memory, options);
}

cgra::Machine read_machine(const Path& path, int max_nesting) {
  const auto interpret = [](const Json& document) {
    cgra::Machine machine;
    for (const auto& [part, fields] : document.items()) {
      if (part == "schema") continue;
      if (!fields.is_object()) refuse("'{}' must be an object, as in \"cache\": {{\"banks\": 4}}", part);
      for (const auto& [name, value] : fields.items())
        cgra::set(machine, fmt::format("{}.{}={}", part, name, value.dump()));
    }
    return machine;
  };
  return read_document(path, kMachine, interpret, max_nesting);
}

void write_machine(const Path& path, cgra::Machine machine) {
  Json document = new_document(kMachine);
  for (const Option& field : describe(machine)) {
    const std::size_t dot = field.name.find('.');
    document[field.name.substr(0, dot)][field.name.substr(dot + 1)] = to_json({field}).front();
  }
  write_json(path, document);
}

}  // namespace biokern::io
