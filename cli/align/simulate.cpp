// biokern simulate sequences
#include "biokern/simulate/sequences.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"

namespace biokern::cli {
namespace {

void write_side(const io::Path& path, const std::string& prefix, std::vector<std::string> sequences) {
  std::vector<io::Sequence> records;
  records.reserve(sequences.size());
  for (std::string& letters : sequences)
    records.push_back({.id = prefix + std::to_string(records.size()), .letters = std::move(letters)});
  io::write_fasta(path, records);
}

class SimulateSequences : public Command {
 public:
  OptionList flags() override { return describe(output_, false) + describe(options_); }

  void run(Context& context) override {
    Run run(context, "simulate sequences", output_);
    simulate::SequencePairs pairs = run.timed("compute", [&] { return simulate::sequences(options_); });
    run.record(describe(options_));
    run.summary()["pairs"] = options_.pairs;
    write_side(run.file("query.fa"), "q", std::move(pairs.queries));
    write_side(run.file("target.fa"), "t", std::move(pairs.targets));
    io::OutputFile truth(run.file("truth.tsv"));
    truth.write("query\ttarget\tcigar\n");
    for (std::size_t i = 0; i < pairs.truth.size(); ++i)
      truth.write(fmt::format("q{0}\tt{0}\t{1}\n", i, align::to_string(pairs.truth[i])));
    truth.close();
    run.finish();
  }

 private:
  Output output_;
  simulate::SequenceOptions options_;
};

const Registered<SimulateSequences> registered({"simulate sequences",
                                                "Pairs of related sequences, with the edits between them",
                                                "biokern simulate sequences --pairs 1000 --length 256 -o pairs"});

}  // namespace
}  // namespace biokern::cli
