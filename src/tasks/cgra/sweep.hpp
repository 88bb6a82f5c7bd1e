// `cgra sweep`: one graph on a range of machines.
#pragma once

#include "tasks/cgra/setup.hpp"

namespace biokern::tasks {

class CgraSweep : public Task {
 public:
  CgraSweep()
      : Task({"cgra sweep", "Simulate a graph over a range of machine parameters",
              "biokern cgra sweep fir.dfg --memory fir.mem --vary cache.banks=1,2,4 -o banks", false}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;

  Setup setup;
  Program program;

  /// A row for each combination.
  Table table;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;

  std::vector<std::string> axes_;
};

}  // namespace biokern::tasks
