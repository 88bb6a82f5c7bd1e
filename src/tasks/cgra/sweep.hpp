// `cgra sweep`: one graph on a range of machines.
#pragma once

#include <cmath>

#include "tasks/cgra/setup.hpp"

namespace biokern::tasks {

class CgraSweep : public Task {
 public:
  CgraSweep()
      : Task({"cgra sweep", "Simulate a graph over a range of machine parameters",
              "biokern cgra sweep fir.dfg --memory fir.mem --vary cache.banks=1,2,4 -o banks"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;

  Setup setup;
  Program program;

  /// A row for each combination. One that failed has NaN for its figures, and an `error`.
  Table table;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;

  struct Point {
    cgra::Machine machine;
    /// For each axis.
    std::vector<std::string_view> values;
    /// Empty if it failed.
    std::vector<std::pair<std::string, Index>> counts;
    double utilization = NAN, interval = NAN;
    std::optional<Message> error;
  };

  void plan();
  void tabulate();
  [[nodiscard]] std::string name_of(const Point& point) const;

  std::vector<std::string> axes_;
  std::vector<std::string> parameters_;
  std::vector<Point> points_;
  /// The first of the points with the fewest cycles, and its run.
  Index fastest_ = 0;
  cgra::Result best_;
};

}  // namespace biokern::tasks
