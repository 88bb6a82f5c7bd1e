// `simulate gel`: one gel, or a study, with the true spots.
#pragma once

#include "biokern/io/array.hpp"
#include "biokern/simulate/gel.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class SimulateGel : public Task {
 public:
  SimulateGel()
      : Task({"simulate gel", "Write a simulated gel, gel.tif, and its spots, truth.csv",
              "biokern simulate gel --seed 7 -o phantom", false}) {}

  void compute(Run& run) override;
  void save(Run& run) override;

  struct Scan {
    /// 16-bit counts.
    io::Array image;
    std::string name;
    /// Empty outside a study.
    std::string group;
  };

  std::vector<Scan> scans;
  Table truth;

 private:
  OptionList describe_flags() override;

  simulate::GelOptions options_;
  std::optional<int> replicates_;
};

}  // namespace biokern::tasks
