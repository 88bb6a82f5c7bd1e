// `simulate rf`: frames of a compressed phantom, with their true motion.
#pragma once

#include "biokern/simulate/rf.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class SimulateRf : public Task {
 public:
  SimulateRf()
      : Task({"simulate rf", "Simulate RF frames of a compressed phantom, with their true motion",
              "biokern simulate rf --compression 0.02 -o phantom", false}) {}

  void compute(Run& run) override;
  void save(Run& run) override;

  Image<float> frames;
  /// Each pixel's motion by the last frame.
  Image<float> axial;
  Image<float> lateral;

 private:
  OptionList describe_flags() override;

  simulate::RfOptions options_;
};

}  // namespace biokern::tasks
