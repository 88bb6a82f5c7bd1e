// One user's job, written once. The command line, batches, Python and the viewer only fill in its options and run it.
#pragma once

#include <optional>

#include "biokern/core.hpp"

namespace biokern::tasks {

class Run;

/// The request, then three stages, which a `Run` calls in turn. Results are public members of each task.
///
/// A stage that was cancelled may be called again, so none changes the request until its work is done.
class Task {
 public:
  struct About {
    /// The command, in one word or two: "tumor", "gel detect".
    std::string_view name;
    std::string_view summary;
    /// A complete command line.
    std::string_view example;
    bool has_report = true;
  };

  explicit Task(const About& facts) : about(facts) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// The inputs that are given by position, in order.
  [[nodiscard]] const OptionList& positionals();
  /// All other options. After `compute` they hold the values that were used, and are the result's settings.
  [[nodiscard]] const OptionList& flags();
  [[nodiscard]] bool was_given(std::string_view flag);

  /// Opens the inputs. It looks at no box or range, so a front end may still derive those from `grid`.
  virtual void read(Run& /*run*/) {}
  /// Makes every check and warning, the results and the summary. Ends by filling in the automatic options.
  virtual void compute(Run& run) = 0;
  /// Writes the files and the report. It runs only if there is a result folder.
  virtual void save(Run& /*run*/) {}

  /// After `read`: the pixels that boxes, and the frames that ranges, refer to.
  [[nodiscard]] virtual Shape grid(Context& /*context*/) const { return {}; }

  const About about;

 protected:
  [[nodiscard]] virtual OptionList describe_positionals() { return {}; }
  [[nodiscard]] virtual OptionList describe_flags() = 0;

 private:
  std::optional<OptionList> positionals_;
  std::optional<OptionList> flags_;
};

}  // namespace biokern::tasks
