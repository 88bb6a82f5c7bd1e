#include "cli/run.hpp"

namespace biokern::cli {

OptionList describe(Output& output, bool has_report) {
  OptionList flags{
      option("output", output.folder, "Folder for the result; an earlier result there is replaced").required()};
  if (has_report) flags.push_back(option("no-report", output.no_report, "Leave out overlay.png and report.html"));
  return flags;
}

Run::Run(Context& context, std::string command, const Output& output)
    : context_(context), command_(std::move(command)), wants_report_(!output.no_report), folder_(output.folder) {}

std::string Run::switch_to(const std::string& stage) {
  const Clock::time_point now = Clock::now();
  const std::string name = stage_ + "_s";
  timings_[name] =
      timings_.value(name, 0.0) + std::chrono::duration<double>(now - std::exchange(stage_start_, now)).count();
  return std::exchange(stage_, stage);
}

void Run::add_input(const std::string& role, const std::filesystem::path& path) {
  input_paths_.push_back(path);
  inputs_.push_back({{"role", role}, {"path", path.string()}});
}

io::Array Run::read(const std::string& role, const std::filesystem::path& path, io::ReadOptions options) {
  io::Array array = timed("read", [&] { return io::read(context_, path, options); });
  add_input(role, path);
  inputs_.back().update({{"format", array.format}, {"shape", array.shape}, {"type", to_string(array.scalar)}});
  options.spacing_mm = array.geometry.spacing_mm;
  inputs_.back().update(io::to_json(describe(options)));
  return array;
}

void Run::record(const OptionList& settings) { settings_.update(io::to_json(settings)); }

std::vector<std::string> Run::warnings() const {
  std::vector<std::string> all = context_.take_warnings();
  for (const std::string& warning : all) context_.warn(warning);
  return all;
}

void Run::report(const std::string& title, const std::function<report::Picture(report::Page&)>& fill) {
  if (!wants_report_) return;
  timed("report", [&] {
    report::Page page(title);
    for (const io::Json& input : inputs_) {
      page.note(fmt::format("{}: {}", input["role"].get<std::string>(), input["path"].get<std::string>()));
    }
    for (const std::string& warning : warnings()) page.warning(warning);
    const report::Picture overlay = fill(page);
    report::Facts settings{{"device", to_string(context_.used_device())}};
    for (const auto& [name, value] : settings_.items()) {
      if (!value.is_null()) settings.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
    }
    page.details("Settings", settings);
    io::write(context_, file("overlay.png"), io::as_array(overlay));
    io::write_bytes(file("report.html"), page.html());
  });
}

void Run::finish() {
  switch_to(stage_);
  double total = 0;
  for (const io::Json& seconds : timings_) total += seconds.get<double>();
  timings_["total_s"] = total;

  const std::filesystem::path path = file(std::string(io::ResultFolder::kRecord));
  io::Json record = io::new_document({"biokern.result", 1});
  record.update({{"version", version()},
                 {"command", command_},
                 {"inputs", inputs_},
                 {"settings", settings_},
                 {"device", to_string(context_.used_device())},
                 {"threads", context_.threads()},
                 {"timings", timings_},
                 {"warnings", warnings()},
                 {"summary", summary_},
                 {"files", folder_.files()}});
  io::write_json(path, record);
  context_.check_cancelled();
  folder_.commit(input_paths_);
}

}  // namespace biokern::cli
