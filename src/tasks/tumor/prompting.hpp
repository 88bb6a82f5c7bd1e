// A scan and all that the user said about it, merged from flags, seeds and a stored prompt.
#pragma once

#include "biokern/io/tumor.hpp"
#include "tasks/source.hpp"
#include "tasks/task.hpp"
#include "tasks/tumor/dicom.hpp"
#include "tasks/tumor/placed.hpp"

namespace biokern::tasks {

/// The flags that mark lesions.
struct Marks {
  std::vector<Box> boxes;
  std::vector<Line> diameters;
  std::vector<Line> object_lines;
  std::vector<Line> background_lines;
  double stroke_width = 3;
  Source seeds;
  std::optional<int> seeds_label;
  io::Path prompt;
  PlacedMarks placed;

  /// Whether any of them begins a lesion, and is no mere stroke.
  [[nodiscard]] bool name_lesions() const { return !boxes.empty() || !diameters.empty() || !placed.empty(); }
};

[[nodiscard]] OptionList describe(Marks& marks);

/// What segmenting all lesions at once and correcting one have in common.
class Prompting : public Task {
 public:
  using Task::Task;

  void read(Run& run) override;
  [[nodiscard]] Shape grid(Context& /*context*/) const override { return scan.header.extent(); }

  Source image;
  /// Further channels in memory, after those of `--channel`.
  std::vector<Source> channel_arrays;
  Marks marks;
  /// That of `--prompt`, if it is given. Its shape may be left empty, and its lesions be set after `read`.
  io::PromptFile stored;

  Loaded<float> scan;
  std::vector<Loaded<float>> channels;
  /// Of the scan, then of each channel.
  std::vector<Series> series;
  /// What replays the result.
  io::PromptFile prompt;

 protected:
  OptionList describe_positionals() override;
  OptionList describe_flags() override;

  /// The image with its placement and channels.
  [[nodiscard]] tumor::Scan placed_scan() const;
  /// `base`, with the flags that were given in place of its own values.
  [[nodiscard]] tumor::Options chosen_options(tumor::Options base);
  /// Sets `prompt` from `earlier` and the marks: their strokes correct its lesions, and prompt the new ones.
  void gather(Context& context, const io::PromptFile& earlier);

  tumor::Options options;
  io::ReadOptions reading;

 private:
  int max_nesting_ = io::kMaxNesting;
  std::vector<io::Path> channel_paths_;
  std::vector<tumor::Stroke> painted_;
};

}  // namespace biokern::tasks
