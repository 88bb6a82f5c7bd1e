#include "cli/command.hpp"

#include <algorithm>
#include <cstdio>

#include "io/files.hpp"

namespace biokern::cli {
namespace {

std::vector<CommandInfo>& registry() {
  static std::vector<CommandInfo> all;
  return all;
}

}  // namespace

OptionList describe(Resources& resources) {
  return {text_option(
              "device", "auto, cpu, cuda, cuda:N or reference",
              [&](std::string_view text) {
                resources.device = parse_device(text);
                resources.names_gpu = text.starts_with("cuda:");
              },
              [&] { return to_string(resources.device); }),
          option("threads", resources.threads, "CPU threads; 0 takes every granted core", between(0, 1024))};
}

bool Command::fits_batch() {
  return std::ranges::any_of(flags(), [](const Option& flag) { return flag.name == "output" && flag.is_required; });
}

void Command::run_into(Context& context, const std::filesystem::path& folder) {
  for (const Option& flag : flags()) {
    if (flag.name == "output") flag.set(folder.string());
  }
  run(context);
}

const std::vector<CommandInfo>& commands() { return registry(); }

void add_command(CommandInfo info) {
  const auto place = std::ranges::upper_bound(registry(), info.name, {}, &CommandInfo::name);
  registry().insert(place, std::move(info));
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    io::fail_writing("standard output");
  }
}

}  // namespace biokern::cli
