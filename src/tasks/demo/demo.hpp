// `demo`: every method on phantoms.
#pragma once

#include "tasks/demo/sections.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class Demo : public Task {
 public:
  /// Its page is all that it leaves, so that cannot be turned off.
  Demo()
      : Task({"demo", "Run every method on phantoms, and show the results beside the truth", "biokern demo -o demo",
              false}) {}

  void compute(Run& run) override;
  void save(Run& run) override;

 private:
  OptionList describe_flags() override { return {}; }

  std::vector<Demonstration> sections_;
};

}  // namespace biokern::tasks
