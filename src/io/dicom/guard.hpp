// Calling GDCM on bytes that may be damaged.
#pragma once

#include "core/function_ref.hpp"
#include "io/files.hpp"

namespace biokern::io::dicom {

/// Runs `work`, and refuses `path` if GDCM throws or fails an assertion in it.
///
/// Distributions build GDCM with its assertions on, and one wrong byte in a header can trip them. The abort would end a
/// whole batch or the user's Python, so it is jumped out of. What `work` had built by then is leaked, not destroyed.
void guarded(const Path& path, FunctionRef<void()> work);

}  // namespace biokern::io::dicom
