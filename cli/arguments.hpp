// From the command line's words to a command that is ready to run.
#pragma once

#include "cli/command.hpp"

namespace biokern::cli {

struct Invocation {
  /// Null if the words only asked for help or the version, which was printed.
  std::unique_ptr<Command> command;
  Device device;
  int threads = 0;
};

/// `words` starts with the program's name. Throws InvalidInput for bad usage.
[[nodiscard]] Invocation parse_arguments(std::vector<std::string> words);

}  // namespace biokern::cli
