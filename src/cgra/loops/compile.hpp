// From the loop language to a graph.
#pragma once

#include "biokern/cgra.hpp"

namespace biokern::cgra {

inline constexpr std::string_view kLoopsFormat = "biokern.cgra.loops/1";

/// `text` follows the header. Throws InvalidInput with the line of a fault.
[[nodiscard]] Graph compile_loops(std::string_view text, Index first_line, const Options& options);

}  // namespace biokern::cgra
