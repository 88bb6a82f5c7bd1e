// Beamformed data among the variables of a MAT or HDF5 file: Verasonics workspaces, and zea and USTB files.
#pragma once

#include "io/strain/scan.hpp"

namespace biokern::io {

/// The array named `variable`, or else the file's beamformed data or only matrix, with what the file says about it.
[[nodiscard]] Scan read_workspace(Context& context, const Path& path, const std::string& variable, Index max_pixels);

}  // namespace biokern::io
