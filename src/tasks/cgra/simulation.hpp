// `cgra run`: one simulation, saved with all that is needed to repeat it.
#pragma once

#include "tasks/cgra/setup.hpp"

namespace biokern::tasks {

class CgraSimulation : public Task {
 public:
  using Task::Task;

  void save(Run& run) override;

  Setup setup;
  Program program;

  cgra::Result result;

 protected:
  OptionList describe_flags() override;
  /// Places and runs `program`, and makes the summary. Traces go to the result folder meanwhile.
  void simulate(Run& run, double useful_share = 1);

 private:
  std::vector<std::string> traces_;
};

class CgraRun : public CgraSimulation {
 public:
  CgraRun()
      : CgraSimulation({"cgra run", "Simulate any data-flow graph or loop program, cycle by cycle",
                        "biokern cgra run fir.dfg --memory fir.mem -o fir"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;
};

}  // namespace biokern::tasks
