// A picture of one alignment.
#pragma once

#include "biokern/align.hpp"
#include "report/picture.hpp"

namespace biokern::report {

/// The first 288 columns as wrapped text, the query above the target, with substitutions and gaps coloured.
[[nodiscard]] Picture alignment_picture(std::string_view query, std::string_view target, const align::Cigar& cigar);

}  // namespace biokern::report
