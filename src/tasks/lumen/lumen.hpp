// `lumen`: outlines and measures the lumen along an OCT pullback.
#pragma once

#include <map>

#include "biokern/io/lumen.hpp"
#include "biokern/lumen/baseline.hpp"
#include "report/lumen_frames.hpp"
#include "tasks/source.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class Lumen : public Task {
 public:
  Lumen()
      : Task({"lumen", "Outline and measure the lumen along an intravascular OCT pullback",
              "biokern lumen frames --pixel-size 0.0067 --frame-pitch 0.2 -o out"}) {}

  void read(Run& run) override;
  void compute(Run& run) override;
  void save(Run& run) override;
  [[nodiscard]] Shape grid(Context& /*context*/) const override { return pullback_->shape; }

  /// A file is decoded a few frames at a time, in `compute`.
  Source source;
  /// Those of `--corrections`, if that is given.
  lumen::Corrections stored;

  /// With those of the other flags added.
  lumen::Corrections corrections;
  lumen::Result result;
  /// By the names of their files.
  std::map<std::string, Table> tables;

 private:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;
  [[nodiscard]] lumen::Pullback open(Context& context) const;
  [[nodiscard]] lumen::Corrections gather_corrections() const;

  lumen::Options options_;
  io::PullbackReadOptions reading_;
  io::Path corrections_path_;
  std::vector<SlicePoint> pins_;
  std::vector<Range> excluded_;
  std::vector<Range> accepted_;
  std::vector<Range> references_;
  std::optional<Range> range_;
  io::Path baseline_path_;
  int cut_degrees_ = 0;
  int max_nesting_ = io::kMaxNesting;
  std::optional<lumen::Pullback> pullback_;
  std::optional<report::FrameViews> views_;
  std::optional<lumen::Result> baseline_;
  std::optional<lumen::Comparison> comparison_;
};

}  // namespace biokern::tasks
