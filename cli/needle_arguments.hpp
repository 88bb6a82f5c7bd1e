// The command line of EMBOSS needle.
#pragma once

#include "tasks/align/needle.hpp"

namespace biokern::cli {

/// Throws InvalidInput, naming any flag that is unknown or not supported.
[[nodiscard]] tasks::NeedleArguments parse_needle_arguments(const std::vector<std::string>& words);
[[nodiscard]] std::string needle_help();

}  // namespace biokern::cli
