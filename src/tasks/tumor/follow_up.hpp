// A scan's place in a series of examinations: its baseline, its nodes, and what it keeps for the next.
#pragma once

#include "biokern/io/tumor.hpp"
#include "tasks/run.hpp"
#include "tumor/response.hpp"

namespace biokern::tasks {

class FollowUp {
 public:
  [[nodiscard]] OptionList flags();
  [[nodiscard]] bool has_baseline() const { return !baseline_.empty(); }

  void read(Run& run);
  /// The baseline's options.
  [[nodiscard]] tumor::Options options() const;
  /// How many further channels it was measured with.
  [[nodiscard]] Index channels() const { return prompt_.channels; }
  /// The baseline's lesions, as prompts for `scan`.
  [[nodiscard]] std::vector<tumor::Prompt> carry_over(Context& context, const tumor::Scan& scan,
                                                      const tumor::Options& options) const;
  /// Sets `response` and adds it to the summary, if there is a baseline.
  void compute(Run& run, const tumor::Scan& scan, std::span<const tumor::Lesion> lesions);
  /// `scan` is in host memory.
  void save(Run& run, const tumor::Scan& scan, std::span<const tumor::Lesion> lesions, bool shows_identity) const;

  Table response;

 private:
  [[nodiscard]] std::vector<bool> nodes(std::size_t count) const;
  /// From the baseline's scan and prompt.
  void measure_again(Run& run);

  io::Path baseline_;
  Source baseline_image_;
  std::vector<std::string> node_numbers_;
  io::PromptFile prompt_;
  std::optional<tumor::History> history_;
};

}  // namespace biokern::tasks
