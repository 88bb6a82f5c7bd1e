// `simulate sequences`: related pairs, with the edits between them.
#pragma once

#include "biokern/io/sequences.hpp"
#include "biokern/simulate/sequences.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class SimulateSequences : public Task {
 public:
  SimulateSequences()
      : Task({"simulate sequences", "Pairs of related sequences, with the edits between them",
              "biokern simulate sequences --pairs 1000 --length 256 -o pairs", false}) {}

  void compute(Run& run) override;
  void save(Run& run) override;

  std::vector<io::Sequence> queries;
  std::vector<io::Sequence> targets;
  /// As CIGARs.
  std::vector<std::string> truth;

 private:
  OptionList describe_flags() override;

  simulate::SequenceOptions options_;
};

}  // namespace biokern::tasks
