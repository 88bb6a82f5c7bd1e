// Substitution matrices in files, and where the text of alignments goes.
#pragma once

#include <functional>

#include "biokern/align.hpp"

namespace biokern::io {

/// Receives consecutive parts of a text.
using TextSink = std::function<void(std::string_view)>;

/// If `options.matrix` names a file, loads it into `options.custom_matrix`. Built-in names win; write ./NAME for a
/// file.
void load_matrix(align::Options& options);

}  // namespace biokern::io
