// What both gel tasks take beside their images, and write beside their tables.
#pragma once

#include "biokern/io/gel.hpp"
#include "tasks/source.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class GelReview {
 public:
  [[nodiscard]] OptionList flags();
  void read(Run& run);

  /// A table of spots, with pI and weight where they are known.
  [[nodiscard]] Table calibrated(Table table) const;
  /// Writes edits.json and labels.tif, from labels on the host.
  void save(Run& run, const gel::Result& result) const;

  /// Those of `--edits`, if that is given.
  std::vector<gel::Edit> edits;

 private:
  io::Path edits_path_;
  io::Path known_path_;
  int max_nesting_ = io::kMaxNesting;
  std::vector<gel::KnownSpot> known_;
};

/// One frame as grey values.
[[nodiscard]] Loaded<float> read_gel(Context& context, const Source& source, const io::ReadOptions& options);

}  // namespace biokern::tasks
