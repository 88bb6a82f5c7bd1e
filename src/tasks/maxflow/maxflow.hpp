// `maxflow`: the flow and the cut of a DIMACS grid instance.
#pragma once

#include "biokern/io/maxflow.hpp"
#include "io/staging.hpp"
#include "tasks/maxflow/solve.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

/// Without a result folder, `compute` writes `--cut` wherever that says.
class Maxflow : public Task {
 public:
  Maxflow()
      : Task({"maxflow", "Find the maximum flow and minimum cut of a DIMACS grid graph",
              "biokern maxflow liver.max --cut cut.nii.gz --verify", false}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;

  /// In the DIMACS format.
  [[nodiscard]] std::string solution() const;

  io::Path file;

  /// Its flow includes what passes from source to sink directly.
  maxflow::Cut cut;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;

  io::Path cut_path_;
  std::optional<Shape> shape_;
  SolveOptions options_;
  Index max_nodes_ = io::kMaxDimacsNodes;
  io::DimacsGrid grid_;
  std::optional<io::StagedFile> staged_cut_;
};

}  // namespace biokern::tasks
