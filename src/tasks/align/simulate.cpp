#include "tasks/align/simulate.hpp"

#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

std::vector<io::Sequence> numbered(const std::string& prefix, std::vector<std::string> sequences) {
  std::vector<io::Sequence> records;
  records.reserve(sequences.size());
  for (std::string& letters : sequences)
    records.push_back({.id = prefix + std::to_string(records.size()), .letters = std::move(letters)});
  return records;
}

}  // namespace

OptionList SimulateSequences::describe_flags() { return describe(options_); }

void SimulateSequences::compute(Run& run) {
  simulate::SequencePairs pairs = simulate::sequences(options_);
  queries = numbered("q", std::move(pairs.queries));
  targets = numbered("t", std::move(pairs.targets));
  truth.clear();
  for (const align::Cigar& cigar : pairs.truth) truth.push_back(align::to_string(cigar));
  run.summary["pairs"] = options_.pairs;
}

void SimulateSequences::save(Run& run) {
  io::write_fasta(run.file("query.fa"), queries);
  io::write_fasta(run.file("target.fa"), targets);
  io::OutputFile table(run.file("truth.tsv"));
  table.write("query\ttarget\tcigar\n");
  for (std::size_t i = 0; i < truth.size(); ++i)
    table.write(fmt::format("{}\t{}\t{}\n", queries[i].id, targets[i].id, truth[i]));
  table.close();
}

}  // namespace biokern::tasks
