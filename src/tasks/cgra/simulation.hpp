// `cgra run` and `cgra nw`: one simulation, saved with all that is needed to repeat it.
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
  /// Places and runs `program`. Traces go to the result folder meanwhile.
  void simulate(Run& run);

 private:
  std::vector<std::string> traces_;
};

class CgraRun : public CgraSimulation {
 public:
  CgraRun()
      : CgraSimulation({"cgra run", "Simulate any data-flow graph, cycle by cycle",
                        "biokern cgra run fir.dfg --memory fir.mem -o fir"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;
};

class CgraNw : public CgraSimulation {
 public:
  CgraNw()
      : CgraSimulation({"cgra nw", "Align two sequences on a simulated reconfigurable array",
                        "biokern cgra nw a.fa b.fa --mapping window -o window"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;

  /// A file with one sequence, or else the letters.
  struct Side {
    io::Path file;
    std::string letters;
  };
  Side query;
  Side target;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;

  cgra::NwOptions nw_;
};

}  // namespace biokern::tasks
