// `cgra nw`: an alignment, mapped to the array and simulated.
#pragma once

#include "tasks/cgra/simulation.hpp"

namespace biokern::tasks {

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
  /// With the automatic values.
  [[nodiscard]] cgra::NwOptions resolve();

  cgra::NwOptions nw_;
  std::string matrix_;
};

}  // namespace biokern::tasks
