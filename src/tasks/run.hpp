// One run of a task: its stages, its record and, if it has one, its result folder.
#pragma once

#include <chrono>

#include "biokern/io.hpp"
#include "io/json.hpp"
#include "io/staging.hpp"
#include "report/page.hpp"
#include "tasks/source.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

struct Output {
  io::Path folder;
  bool no_report = false;
  /// Paths often hold a patient's name, so result.json and the report leave them out unless this is set.
  bool record_paths = false;
};

/// `--output`, `--identifiable`, and `--no-report` if the task has a report.
[[nodiscard]] OptionList describe(Output& output, const Task& task);

/// Collects inputs, timings, the summary and files; `save` adds result.json and puts all in place at once.
class Run {
 public:
  /// Without an `output` it writes nothing. With one, it checks at once that the folder can be written.
  Run(Context& where, Task& task, const std::optional<Output>& output = {});

  void read();
  void compute();
  /// Does nothing without a folder.
  void save();
  /// All three.
  void perform();

  // The rest is for the task.

  /// Lists a file or folder in result.json.
  void add_input(std::string_view role, const io::Path& path);
  /// The same for an image, with what it turned out to be. One in memory has no path.
  void add_input(std::string_view role, const Source& source, const io::Header* header = nullptr);

  enum class Stage : std::uint8_t { read, compute, write, report };

  /// Returns `work()`, and books its time to `stage` in place of the running one.
  template <class Work>
  decltype(auto) timed(Stage stage, const Work& work) {
    const Timer timer(*this, stage);
    return work();
  }

  [[nodiscard]] bool has_folder() const { return folder_.has_value(); }
  [[nodiscard]] bool wants_report() const { return wants_report_; }
  /// Where to write the result's file `name`; needs a folder.
  [[nodiscard]] io::Path file(const std::string& name) { return folder_.value().file(name); }

  /// Unless `--no-report` was given, writes overlay.png from what `fill` returns, and report.html from what it adds to
  /// the page. Inputs and warnings come before its content and settings after, so call this last.
  void report(const std::string& title, const std::function<report::Picture(report::Page&)>& fill);

  Context& context;
  io::Json summary = io::Json::object();

 private:
  using Clock = std::chrono::steady_clock;

  /// Makes `stage` the running one for its lifetime.
  class Timer {
   public:
    Timer(Run& run, Stage stage) : run_(run), outer_(run.switch_to(stage)) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { run_.switch_to(outer_); }

   private:
    Run& run_;
    Stage outer_;
  };

  /// Books the time since the last switch, and returns the stage that ends.
  Stage switch_to(Stage stage);
  [[nodiscard]] io::Json record();

  Task& task_;
  bool wants_report_;
  bool records_paths_ = false;
  std::optional<io::ResultFolder> folder_;
  Stage stage_ = Stage::write;
  Clock::time_point stage_start_ = Clock::now();
  std::array<double, 4> seconds_{};
  /// Every file and folder that was opened.
  std::vector<io::Path> input_paths_;
  io::Json inputs_ = io::Json::array();
};

}  // namespace biokern::tasks
