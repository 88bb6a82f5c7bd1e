// One run of a command that writes a result folder.
#pragma once

#include <chrono>

#include "biokern/io.hpp"
#include "io/json.hpp"
#include "io/staging.hpp"
#include "report/page.hpp"

namespace biokern::cli {

struct Output {
  std::filesystem::path folder;
  bool no_report = false;
};

/// `-o`, and `--no-report` for a command that has a report.
[[nodiscard]] OptionList describe(Output& output, bool has_report = true);

/// Collects inputs, settings, timings and files; `finish` adds result.json and puts all in place at once.
///
///     Run run(context, "gel detect", output_);
///     const io::Array scan = run.read("image", path_, read_options_);
///     auto result = run.timed("compute", [&] { return gel::detect(context, ...); });
///     run.record(describe(result.settings));
///     run.summary()["spots"] = result.spots.size();
///     io::write_csv(run.file("spots.csv"), ...);
///     run.report("Spots", [&](report::Page& page) { ...; return overlay; });
///     run.finish();
class Run {
 public:
  /// Checks at once that the folder can be written.
  Run(Context& context, std::string command, const Output& output);

  /// Lists a file or folder in result.json, and guards it against being replaced.
  void add_input(const std::string& role, const std::filesystem::path& path);
  /// `io::read` as a timed input, with its options recorded.
  [[nodiscard]] io::Array read(const std::string& role, const std::filesystem::path& path,
                               io::ReadOptions options = {});

  /// Returns `work()`, and adds its time to `stage`: "read", "compute" or "report". All other time counts as "write".
  /// Calls may nest; the time goes to the innermost.
  template <class Work>
  decltype(auto) timed(const std::string& stage, const Work& work) {
    const Timer timer(*this, stage);
    return work();
  }

  /// Adds to `settings`; call it with the values used, automatic ones filled in.
  void record(const OptionList& settings);
  [[nodiscard]] io::Json& summary() { return summary_; }
  /// Where to write the result's file `name`.
  [[nodiscard]] std::filesystem::path file(const std::string& name) { return folder_.file(name); }

  /// Unless `--no-report` was given, writes overlay.png from what `fill` returns, and report.html from what it adds to
  /// the page. Inputs and warnings come before its content and settings after, so call this last.
  void report(const std::string& title, const std::function<report::Picture(report::Page&)>& fill);

  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  /// Makes `stage` the running one for its lifetime.
  class Timer {
   public:
    Timer(Run& run, const std::string& stage) : run_(run), outer_(run.switch_to(stage)) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { run_.switch_to(outer_); }

   private:
    Run& run_;
    std::string outer_;
  };

  /// Books the time since the last switch, and returns the stage that ends.
  std::string switch_to(const std::string& stage);

  /// The context's warnings, which stay there to be printed.
  [[nodiscard]] std::vector<std::string> warnings() const;

  Context& context_;
  std::string command_;
  bool wants_report_;
  io::ResultFolder folder_;
  std::string stage_ = "write";
  Clock::time_point stage_start_ = Clock::now();
  std::vector<std::filesystem::path> input_paths_;
  io::Json inputs_ = io::Json::array();
  io::Json settings_ = io::Json::object();
  io::Json timings_ = io::Json::object();
  io::Json summary_ = io::Json::object();
};

}  // namespace biokern::cli
