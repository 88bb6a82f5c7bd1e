// `simulate pullback`: OCT frames with their true lumen.
#pragma once

#include "biokern/io/array.hpp"
#include "biokern/simulate/pullback.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class SimulatePullback : public Task {
 public:
  SimulatePullback()
      : Task({"simulate pullback", "Simulate an OCT pullback as DICOM, with its true lumen",
              "biokern simulate pullback --struts 8 --branches 1 -o phantom", false}) {}

  void compute(Run& run) override;
  void save(Run& run) override;

  /// With the calibration that their file carries.
  io::Array frames;
  Image<std::uint8_t> true_lumen;
  Table truth;
  Table struts;

 private:
  OptionList describe_flags() override;

  simulate::PullbackOptions options_;
  bool sepia_ = false;
};

}  // namespace biokern::tasks
