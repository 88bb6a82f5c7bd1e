// `biokern cgra nw`, `cgra run` and `cgra sweep`.
#include "biokern/io/cgra.hpp"
#include "biokern/io/sequences.hpp"
#include "cli/cgra/simulation.hpp"
#include "cli/command.hpp"
#include "core/text.hpp"
#include "io/summaries.hpp"

namespace biokern::cli {
namespace {

std::string read_letters(Run& run, const std::string& role, const std::filesystem::path& path) {
  run.add_input(role, path);
  std::vector<io::Sequence> records = run.timed("read", [&] { return io::read_sequences(path); });
  if (records.size() != 1)
    io::refuse_file(path, "holds {} sequences but the array aligns one pair; save one alone", records.size());
  return std::move(records[0].letters);
}

class Nw : public Command {
 public:
  OptionList positionals() override {
    return {option("query", query_, "FASTA or FASTQ with one sequence").required(),
            option("target", target_, "FASTA or FASTQ with one sequence").required()};
  }
  OptionList flags() override {
    return describe(output_) + describe(nw_) + describe(setup_) + OptionList{trace_option(traces_)};
  }

  void run(Context& context) override {
    Run run(context, "cgra nw", output_);
    const cgra::Machine machine = setup_.machine(run);
    const std::string query = read_letters(run, "query", query_);
    const std::string target = read_letters(run, "target", target_);
    const cgra::NwProgram program = cgra::map_nw(query, target, nw_, machine, setup_.options);
    run.record(describe(nw_));
    const cgra::Result result = simulate(context, run, program.graph, program.memory, machine, setup_.options, traces_);
    run.summary() = io::summary_of(result, machine, program);
    finish(run, result, machine);
  }

 private:
  std::filesystem::path query_;
  std::filesystem::path target_;
  Output output_;
  cgra::NwOptions nw_;
  Setup setup_;
  std::vector<std::string> traces_;
};

/// A command that takes a graph and a memory image.
class GraphCommand : public Command {
 public:
  OptionList positionals() override { return {option("graph", graph_, "A data-flow graph").required()}; }

 protected:
  OptionList input_flags() {
    return OptionList{option("memory", memory_, "The memory image to start from").required()} + describe(setup);
  }

  std::pair<cgra::Graph, cgra::MemoryImage> read(Run& run) const {
    run.add_input("graph", graph_);
    run.add_input("memory", memory_);
    return run.timed("read", [&] {
      return std::pair{io::read_graph(graph_, setup.options), io::read_memory(memory_, setup.options)};
    });
  }

  Output output;
  Setup setup;

 private:
  std::filesystem::path graph_;
  std::filesystem::path memory_;
};

class RunGraph : public GraphCommand {
 public:
  OptionList flags() override { return describe(output) + input_flags() + OptionList{trace_option(traces_)}; }

  void run(Context& context) override {
    Run run(context, "cgra run", output);
    const cgra::Machine machine = setup.machine(run);
    const auto [graph, memory] = read(run);
    finish(run, simulate(context, run, graph, memory, machine, setup.options, traces_), machine);
  }

 private:
  std::vector<std::string> traces_;
};

class Sweep : public GraphCommand {
 public:
  OptionList flags() override {
    return describe(output, false) + input_flags() +
           OptionList{
               option("vary", axes_, "A parameter's values, as in cache.banks=1,2,4; repeat it for all combinations")
                   .required()};
  }

  void run(Context& context) override {
    Run run(context, "cgra sweep", output);
    const cgra::Machine base = setup.machine(run);
    const auto [graph, memory] = read(run);
    std::vector<Row> rows = combinations(base);
    for (Row& row : rows) {
      const cgra::Result result = run.timed("compute", [&, &g = graph, &m = memory] {
        return cgra::simulate(context, g, m, row.machine, setup.options);
      });
      row.counts = io::counts(result);
      row.utilization = result.utilization;
    }
    Table table;
    for (std::size_t k = 0; k < axes_.size(); ++k)
      table.add(std::string(split(axes_[k], '=')[0]), rows, [&](const Row& row) { return row.values[k]; });
    for (std::size_t k = 0; k < rows[0].counts.size(); ++k)
      table.add(rows[0].counts[k].first, rows, [&](const Row& row) { return row.counts[k].second; });
    table.add("utilization", rows, &Row::utilization);
    io::write_csv(run.file("sweep.csv"), table);
    io::write_machine(run.file("machine.json"), base);
    run.record(describe(setup.options));
    run.summary()["runs"] = rows.size();
    run.finish();
  }

 private:
  struct Row {
    cgra::Machine machine;
    std::vector<std::string_view> values;
    std::vector<std::pair<std::string, Index>> counts;
    double utilization = 0;
  };

  [[nodiscard]] std::vector<Row> combinations(const cgra::Machine& base) const {
    std::vector<Row> rows{Row{.machine = base}};
    for (const std::string& axis : axes_) {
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

  std::vector<std::string> axes_;
};

const Registered<Nw> nw({"cgra nw", "Align two sequences on a simulated reconfigurable array",
                         "biokern cgra nw a.fa b.fa --mapping window -o window"});
const Registered<RunGraph> run_graph({"cgra run", "Simulate any data-flow graph, cycle by cycle",
                                      "biokern cgra run fir.dfg --memory fir.mem -o fir"});
const Registered<Sweep> sweep({"cgra sweep", "Simulate a graph over a range of machine parameters",
                               "biokern cgra sweep fir.dfg --memory fir.mem --vary cache.banks=1,2,4 -o banks"});

}  // namespace
}  // namespace biokern::cli
