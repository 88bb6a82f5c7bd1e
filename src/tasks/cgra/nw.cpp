#include "tasks/cgra/nw.hpp"

#include <cmath>

#include "biokern/io/align.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

void read_side(Run& run, std::string_view role, CgraNw::Side& side) {
  run.add_input(role, side.file);
  if (side.file.empty()) return;
  std::vector<io::Sequence> records = io::read_sequences(side.file);
  if (records.size() != 1)
    io::refuse_file(side.file, "holds {} sequences but the array aligns one pair; save one alone", records.size());
  side.letters = std::move(records[0].letters);
}

cgra::Substitutions substitutions(Run& run, const std::string& name) {
  align::Options options{.matrix = name};
  io::load_matrix(options);
  if (options.custom_matrix) run.add_input("matrix", io::Path(name));
  const auto matrix = options.custom_matrix ? options.custom_matrix : align::built_in_matrix(name);
  if (!matrix) refuse("--matrix {} is neither a file nor a built-in matrix such as BLOSUM62, PAM250 or NUC.4.4", name);
  cgra::Substitutions table{.letters = matrix->letters};
  for (const double score : matrix->scores) {
    if (score != std::round(score) || std::abs(score) > 1e6)
      refuse("the matrix {} has the score {}, but the array needs whole numbers up to a million", name, score);
    table.scores.push_back(static_cast<cgra::Word>(score));
  }
  return table;
}

}  // namespace

OptionList CgraNw::describe_positionals() {
  return {option("query", query.file, "FASTA or FASTQ with one sequence").required(),
          option("target", target.file, "FASTA or FASTQ with one sequence").required()};
}

OptionList CgraNw::describe_flags() {
  return describe(nw_) +
         OptionList{option("matrix", matrix_, "BLOSUM62, PAM250, NUC.4.4, ... or a file in NCBI's format")} +
         CgraSimulation::describe_flags();
}

void CgraNw::read(Run& run) {
  setup.read(run);
  read_side(run, "query", query);
  read_side(run, "target", target);
  if (matrix_.empty()) return;
  if (was_given("match") || was_given("mismatch")) refuse("give either --match and --mismatch or --matrix, not both");
  nw_.matrix = substitutions(run, matrix_);
}

cgra::NwOptions CgraNw::resolve() {
  cgra::NwOptions nw = nw_;
  nw.gap_open = nw.gap_open.value_or(nw.matrix && !was_given("gap") ? 11 : nw.gap);
  nw.gap_extend = nw.gap_extend.value_or(nw.gap);
  // The plain mappings keep their eight lanes on every array, so that their cycles can be compared.
  if (nw.matrix || nw.gap_open != nw.gap_extend || nw.method == Method::paper) {
    const int lanes = cgra::fitting_lanes(nw, setup.machine.array);
    if (nw.mapping == cgra::Mapping::window && !was_given("window")) nw.window = lanes + 1;
    if (nw.mapping == cgra::Mapping::wavefront && !was_given("tile")) nw.tile = lanes;
  }
  return nw;
}

void CgraNw::compute(Run& run) {
  const cgra::NwOptions nw = resolve();
  const cgra::NwProgram mapped = cgra::map_nw(query.letters, target.letters, nw, setup.machine, setup.options);
  program.graph = mapped.graph;
  program.memory = mapped.memory;
  simulate(run, mapped.useful_share);
  const cgra::Alignment alignment = cgra::read_alignment(mapped, result.memory);
  run.summary["score"] = alignment.score;
  run.summary["cigar"] = alignment.cigar;
  run.summary["lanes"] = cgra::lanes_of(nw);
  run.summary["reads_per_step"] = cgra::reads_per_step(mapped, result);
  nw_ = nw;
}

}  // namespace biokern::tasks
