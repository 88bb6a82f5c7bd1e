// From the command line's words to a command that is ready to run.
#pragma once

#include "cli/command.hpp"

namespace biokern::cli {

/// `words` starts with the program's name. Null if they only asked for help or the version, which was printed. Throws
/// InvalidInput for bad usage.
[[nodiscard]] std::unique_ptr<Command> parse_arguments(std::vector<std::string> words);

}  // namespace biokern::cli
