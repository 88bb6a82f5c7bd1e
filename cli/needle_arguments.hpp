// The command line of EMBOSS needle, and of water for the local mode.
#pragma once

#include "tasks/align/needle.hpp"

namespace biokern::cli {

/// Throws InvalidInput, naming any flag that is unknown or not supported.
[[nodiscard]] tasks::NeedleArguments parse_needle_arguments(const std::vector<std::string>& words, align::Mode mode);
[[nodiscard]] std::string needle_help(align::Mode mode);

}  // namespace biokern::cli
