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
