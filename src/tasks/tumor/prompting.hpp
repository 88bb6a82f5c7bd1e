// A scan and all that the user said about it, merged from flags, seeds and a stored prompt.
#pragma once

#include "biokern/io/tumor.hpp"
#include "tasks/source.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

/// The flags that mark lesions.
struct Marks {
  std::vector<Box> boxes;
  std::vector<Line> diameters;
  std::vector<Line> object_lines;
  std::vector<Line> background_lines;
  double stroke_width = 3;
  Source seeds;
  io::Path prompt;
};

[[nodiscard]] OptionList describe(Marks& marks);

/// What segmenting all lesions at once and correcting one have in common.
class Prompting : public Task {
 public:
  using Task::Task;

  void read(Run& run) override;
  [[nodiscard]] Shape grid(Context& /*context*/) const override { return scan.header.extent(); }

  Source image;
  Marks marks;
  /// That of `--prompt`, if it is given. Its shape may be left empty, and its lesions be set after `read`.
  io::PromptFile stored;

  Loaded<float> scan;
  /// What replays the result.
  io::PromptFile prompt;

 protected:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;

  /// Sets `prompt`. Flags that were given replace its stored options; their strokes correct its stored lesions, and
  /// prompt the new ones.
  void gather();

  tumor::Options options;
  io::ReadOptions reading;

 private:
  int max_nesting_ = io::kMaxNesting;
  std::vector<tumor::Stroke> painted_;
};

}  // namespace biokern::tasks
