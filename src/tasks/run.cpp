#include "tasks/run.hpp"

#include <numeric>

namespace biokern::tasks {

OptionList describe(Output& output, const Task& task) {
  OptionList flags{
      option("output", output.folder, "Folder for the result; an earlier result there is replaced").required()};
  if (task.about.has_report)
    flags.push_back(option("no-report", output.no_report, "Leave out overlay.png and report.html"));
  return flags;
}

Run::Run(Context& where, Task& task, const std::optional<Output>& output)
    : context(where), task_(task), wants_report_(output && !output->no_report) {
  if (!output) return;
  if (output->folder.empty()) refuse("--output is empty; name a folder");
  folder_.emplace(output->folder);
}

void Run::read() {
  input_paths_.clear();
  inputs_.clear();
  timed(Stage::read, [&] { task_.read(*this); });
}

void Run::compute() {
  timed(Stage::compute, [&] { task_.compute(*this); });
}

void Run::save() {
  if (!folder_) return;
  task_.save(*this);
  const io::Path path = file(std::string(io::ResultFolder::kRecord));
  io::write_json(path, record());
  context.check_cancelled();
  folder_->commit(input_paths_);
}

void Run::perform() {
  read();
  compute();
  save();
}

Run::Stage Run::switch_to(Stage stage) {
  const Clock::time_point now = Clock::now();
  seconds_.at(static_cast<std::size_t>(stage_)) +=
      std::chrono::duration<double>(now - std::exchange(stage_start_, now)).count();
  return std::exchange(stage_, stage);
}

void Run::add_input(std::string_view role, const io::Path& path) {
  if (!folder_) return;
  if (!path.empty()) input_paths_.push_back(path);
  inputs_.push_back({{"role", role}, {"path", path.empty() ? io::Json() : io::Json(path.string())}});
}

void Run::add_input(std::string_view role, const Source& source, const io::Header* header) {
  add_input(role, source.path);
  if (!folder_ || !header) return;
  Spacing spacing_mm = header->geometry.spacing_mm;
  inputs_.back().update({{"format", header->format}, {"shape", header->shape}, {"type", to_string(header->scalar)}});
  inputs_.back().update(io::to_json({option("spacing", spacing_mm, "")}));
}

void Run::report(const std::string& title, const std::function<report::Picture(report::Page&)>& fill) {
  if (!wants_report_) return;
  timed(Stage::report, [&] {
    report::Page page(title);
    for (const io::Json& input : inputs_) {
      const io::Json& path = input["path"];
      page.note(fmt::format("{}: {}", input["role"].get<std::string>(),
                            path.is_null() ? "given in memory" : path.get<std::string>()));
    }
    for (const Warning& warning : context.warnings()) page.warning(warning.message.with_flags);
    const report::Picture overlay = fill(page);
    report::Facts settings{{"device", to_string(context.used_device())}};
    for (const Option& flag : task_.flags()) {
      if (std::string text = flag.format(); !text.empty()) settings.emplace_back(flag.name, std::move(text));
    }
    page.details("Settings", settings);
    io::write(context, file("overlay.png"), io::as_array(overlay));
    io::write_bytes(file("report.html"), page.html());
  });
}

io::Json Run::record() {
  switch_to(stage_);
  const auto [reading, computing, writing, reporting] = seconds_;
  io::Json timings{{"read_s", reading}, {"compute_s", computing}, {"write_s", writing}};
  if (reporting > 0) timings["report_s"] = reporting;
  timings["total_s"] = std::reduce(seconds_.begin(), seconds_.end());

  io::Json messages = io::Json::array();
  io::Json codes = io::Json::array();
  for (const auto& [code, flag, message] : context.warnings()) {
    messages.push_back(message.with_flags);
    codes.push_back({{"code", code}, {"option", flag.empty() ? io::Json() : io::Json(flag)}});
  }
  io::Json document = io::new_document({"biokern.result", 1});
  document.update({{"version", version()},
                   {"command", task_.about.name},
                   {"inputs", inputs_},
                   {"settings", io::to_json(task_.flags())},
                   {"device", to_string(context.used_device())},
                   {"threads", context.threads()},
                   {"timings", timings},
                   {"warnings", messages},
                   {"warning_codes", codes},
                   {"summary", summary},
                   {"files", folder_->files()}});
  return document;
}

}  // namespace biokern::tasks
