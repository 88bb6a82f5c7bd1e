#include "tasks/cgra/sweep.hpp"

#include "core/text.hpp"
#include "tasks/cgra/summary.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

struct Row {
  cgra::Machine machine;
  std::vector<std::string_view> values;
  std::vector<std::pair<std::string, Index>> counts;
  double utilization = 0;
};

std::vector<Row> combinations(const cgra::Machine& base, const std::vector<std::string>& axes) {
  std::vector<Row> rows{Row{.machine = base}};
  for (const std::string& axis : axes) {
    const auto parts = split(axis, '=');
    if (parts.size() != 2) refuse("--vary is '{}' but must be like cache.banks=1,2,4", axis);
    for (const Row& outer : std::exchange(rows, {})) {
      for (const std::string_view value : split(parts[1], ',')) {
        Row& row = rows.emplace_back(outer);
        cgra::set(row.machine, fmt::format("{}={}", parts[0], value));
        row.values.push_back(value);
      }
    }
  }
  return rows;
}

}  // namespace

OptionList CgraSweep::describe_positionals() { return program.positionals(); }

OptionList CgraSweep::describe_flags() {
  return program.flags() + setup.flags() +
         OptionList{
             option("vary", axes_, "A parameter's values, as in cache.banks=1,2,4; repeat it for all combinations")
                 .required()};
}

void CgraSweep::read(Run& run) {
  setup.read(run);
  program.read(run, setup.options);
}

void CgraSweep::compute(Run& run) {
  std::vector<Row> rows = combinations(setup.machine, axes_);
  for (Row& row : rows) {
    const cgra::Result result = cgra::simulate(run.context, program.graph, program.memory, row.machine, setup.options);
    row.counts = counts_of(result);
    row.utilization = result.utilization;
  }
  table = {};
  for (std::size_t k = 0; k < axes_.size(); ++k)
    table.add(std::string(split(axes_[k], '=')[0]), rows, [&](const Row& row) { return row.values[k]; });
  for (std::size_t k = 0; k < rows[0].counts.size(); ++k)
    table.add(rows[0].counts[k].first, rows, [&](const Row& row) { return row.counts[k].second; });
  table.add("utilization", rows, &Row::utilization);
  run.summary["runs"] = rows.size();
}

void CgraSweep::save(Run& run) {
  io::write_csv(run.file("sweep.csv"), table);
  io::write_machine(run.file("machine.json"), setup.machine);
}

}  // namespace biokern::tasks
