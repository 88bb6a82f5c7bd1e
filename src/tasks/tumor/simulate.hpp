// `simulate ct`: a phantom with its truth, seeds and prompt.
#pragma once

#include "biokern/io/array.hpp"
#include "biokern/simulate/ct.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class SimulateCt : public Task {
 public:
  SimulateCt()
      : Task({"simulate ct", "Make a liver CT with a tumour, its true mask and a prompt",
              "biokern simulate ct --contrast -30 -o phantom", false}) {}

  void compute(Run& run) override;
  void save(Run& run) override;

  /// In Hounsfield units.
  io::Array image;
  io::Array truth;
  tumor::Prompt prompt;

 private:
  OptionList describe_flags() override;

  simulate::CtOptions options_;
};

}  // namespace biokern::tasks
